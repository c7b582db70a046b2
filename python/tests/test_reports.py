"""Scores, costs and the page."""

import html
import json

import numpy as np
import pytest
from sklearn import metrics

from kernelnet import KNetClassifier, KNetRegressor


def test_scores_by_segment(regressor, new):
    frame, total = new
    found = regressor.predict(frame)
    for by in "gift", frame["gift"].to_numpy(), frame["gift"]:
        scores = regressor.evaluate(frame.assign(total=0), total, by=by)
        assert scores["r2"] == pytest.approx(metrics.r2_score(total, found))
        for segment in scores["segments"]:
            rows = frame["gift"].astype(str) == segment["segment"]
            assert segment["mae"] == pytest.approx(abs(total - found)[rows].mean())
        assert sum(segment["rows"] for segment in scores["segments"]) == len(frame)


def test_the_cheapest_threshold(train, new):
    model = KNetClassifier(effort=1).fit(train[0][["price", "gift"]], train[1] > 5)
    frame, bad = new[0], new[1] > 5
    chances = model.predict_proba(frame)[:, 1]

    def cost(threshold):
        return np.mean(np.where(chances >= threshold, ~bad, 5 * bad))

    cheapest = model.evaluate(frame, bad, miss_cost=5)["cheapest"]
    assert cheapest["cost"] == pytest.approx(min(map(cost, chances)))
    cut = model.evaluate(frame, bad, positive=True, threshold=0.3, miss_cost=5)
    assert cut["cost"] == pytest.approx(cost(0.3))
    with pytest.raises(ValueError, match="positive is 'bad'"):
        model.evaluate(frame, bad, positive="bad")


def test_scores_are_the_programs(classifier, new, knet, tmp_path):
    frame, labels = new[0], np.array(["2", "10", "1"])[np.digitize(new[1], [4, 5])]
    frame.assign(label=labels).to_csv(tmp_path / "t.csv", index=False)
    classifier.save(tmp_path / "m")
    theirs, ours = (
        json.load(knet("eval", "m", "t.csv", "--json")),
        classifier.evaluate(frame, labels),
    )
    assert ours["log_loss"] == pytest.approx(theirs["log_loss"])
    assert (ours["classes"], ours["confusion"]) == (theirs["classes"], theirs["confusion"])


def test_a_report_says_which_rows_it_scores(regressor, train, new):
    assert "each by layers that had not seen it" in regressor.report(*train).html
    report = regressor.report(*new, by="region")
    assert report.scores["r2"] == pytest.approx(regressor.score(*new))
    assert "Scores by region" in report.html


def test_a_report_in_a_notebook_and_a_file(train, tmp_path):
    name = '"></iframe><script>'
    frame, total = train[0][["price", "gift"]].rename(columns={"price": name}), train[1]
    report = KNetClassifier(effort=1).cross_validate(frame, total > 5, cv=3, by=train[0]["shop"])
    assert (report.scores["folds"], len(report.scores["segments"])) == (3, 3)
    assert "<script" not in report.html
    _, page, _ = report._repr_html_().split("srcdoc=")[1].split('"')
    assert html.unescape(page) == report.html
    for _ in range(2):
        report.save(tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text("utf-8") == report.html
    (tmp_path / "t.csv").write_text("a,b\n")
    with pytest.raises(ValueError, match="not a report"):
        report.save(tmp_path / "t.csv")


def test_cross_validation_is_the_programs(train, knet, tmp_path):
    frame, total = train[0][["price", "day"]], train[1]
    frame.assign(total=total).to_csv(tmp_path / "t.csv", index=False)
    theirs = json.load(knet("cv", "t.csv", "--effort", "1", "--folds", "2", "--json"))
    ours = KNetRegressor(effort=1).cross_validate(frame, total, cv=2).scores
    assert (ours["split"], ours["test_r2"]) == (theirs["split"], pytest.approx(theirs["test_r2"]))
