package main

import "gonum.org/v1/gonum/stat"

// goals are the work for which the project has set itself a ratio. Those that
// go through the program or Python are in bench/peers/interfaces/goals.py.
var goals = []comparison{
	{"goal-face", func(s *suite) {
		s.goal = 10
		byFold := make([][]timing, s.size(3, 1))
		for fold := range byFold {
			byFold[fold] = s.paperFold(s.load("paper", "face"), fold)
		}
		sides, peer := average(byFold, stat.Mean), len(s.backends)
		s.compare("`knet-paper` fit, face", sides[:peer], sides[peer], similarAccuracy)
	}},
	{"goal-images", func(s *suite) {
		s.goal = 5
		s.againstOneDAL("Fashion-MNIST", s.images(60_000, 10_000))
	}},
}
