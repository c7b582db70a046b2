"""Signals, forks, threads and memory."""

import gc
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from kernelnet import KNetClassifier, _native

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@posix
def test_ctrl_c_stops_a_fit(python):
    output = python("""
        import os, signal, threading, time
        import numpy as np
        from kernelnet import KNetRegressor, _native

        def interrupt(after):
            while time.process_time() < after:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        def busy():
            before = time.process_time()
            time.sleep(0.5)
            return time.process_time() - before > 0.01

        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = np.random.default_rng(0).normal(size=(200_000, 20))
        model, start = KNetRegressor(effort=5), time.process_time()
        threading.Thread(target=interrupt, args=[start + 1]).start()
        try:
            model.fit(x, np.sin(x).prod(axis=1))
        except KeyboardInterrupt:
            print(_native.library().knet_handles(), hasattr(model, "summary_"))
        while busy():
            assert time.process_time() < start + 10, "the fit goes on"
        print(model.set_params(effort=1).fit(x[:99], x[:99, 0]).score(x[:99], x[:99, 0]) > 0.9)
    """)
    assert output.split() == ["0", "False", "True"]


@posix
def test_a_forked_child_gets_an_error(python):
    output = python("""
        import multiprocessing, os, sys
        import numpy as np
        from kernelnet import KNetRegressor

        x = np.arange(40.0)[:, None]

        def attempt(model):
            try:
                model = model or KNetRegressor(effort=1).fit(x, x[:, 0])
                return str(len(model.predict(x)))
            except RuntimeError as error:
                return "refused" if "forked" in str(error) else str(error)

        def in_child(*models):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(*pool.map(attempt, models), flush=True)

        in_child(None)  # before the library is loaded
        fitted = KNetRegressor(effort=1).fit(x, x[:, 0])
        in_child(None, fitted)
        if os.fork() == 0:
            print(attempt(fitted), flush=True)
            del fitted
            sys.exit()
        print(os.wait()[1], attempt(fitted))
    """)
    assert output.splitlines() == ["40", "refused refused", "refused", "0 40"]


def test_handles_are_freed(points):
    x, y = points
    gc.collect()
    handles = _native.library().knet_handles
    before = handles()
    model = KNetClassifier(effort=1).fit(x, y).fit(x, y)
    copy = pickle.loads(pickle.dumps(model))
    copy.explain(x[:2])
    with pytest.raises(ValueError, match="one class"):
        model.fit(x, 0 * y)
    assert_array_equal(model.predict(x), y)
    assert handles() == before + 2
    del model, copy
    gc.collect()
    assert handles() == before


def test_threads_share_a_model_and_fit_their_own(classifier, new, points):
    frame, shared = new[0].head(50), pickle.loads(pickle.dumps(classifier))

    def work(seed):
        own = KNetClassifier(effort=1, random_state=seed % 2).fit(*points)
        return shared.predict_proba(frame).tolist(), own.predict_proba(points[0]).tolist()

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(16)))
    assert results == [work(0), work(1)] * 8


def test_without_pandas(python):
    output = python("""
        import sys
        sys.modules["pandas"] = None  # so that importing it fails
        import kernelnet

        X = [["oak", 1.5], ["elm", None]] * 20
        print(*kernelnet.KNetClassifier().fit(X, ["yes", "no"] * 20).predict(X[:2]))
        print(kernelnet.hsic_test(range(30), [v * v for v in range(30)]).pvalue < 0.01)
    """)
    assert output.split() == ["yes", "no", "True"]
