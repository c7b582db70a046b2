"""Every method on a DataFrame as it is, and through a file."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_blobs, make_moons
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import kernelnet as kn

pytestmark = pytest.mark.filterwarnings("ignore:the columns .* were left out")

PREDICTORS = [
    kn.SVC(C=3, class_weight={True: 1.5, False: 1}),
    kn.SVR(),
    kn.KernelRidge(kernel="rbf", zero_mean=False),
    kn.GaussianProcessRegressor(1 * RBF(5) + WhiteKernel(), normalize_y=True),
    kn.GaussianProcessClassifier(9 * RBF(5), optimizer=None),
    kn.KNetPaperClassifier(depth=1),
    kn.KNetRegressor(method="ridge"),
]
TRANSFORMERS = [kn.KernelPCA(3, kernel="rbf"), kn.KernelCCA(second="price"), kn.ISM(2)]


def name(model):
    return type(model).__name__


def answers(model, X):
    if isinstance(model, kn.GaussianProcessRegressor):
        return model.predict(X, return_std=True)
    ways = ["transform", "score_samples", "decision_function", "predict_proba", "predict"]
    return next(getattr(model, way) for way in ways if hasattr(model, way))(X)


@pytest.mark.parametrize(
    "model",
    [
        *PREDICTORS,
        *TRANSFORMERS,
        kn.KernelICA(),
        kn.KernelClustering(2),
        kn.OutlierDetector(level=0.1),
    ],
    ids=name,
)
def test_a_frame_a_file_and_a_pickle(model, train, new, tmp_path):
    (frame, total), (later, truth) = (part.head(300) for part in train), new
    if is_classifier(model):
        total, truth = total > 4.5, truth > 4.5
    model = clone(model).fit(frame, total)
    if hasattr(model, "score"):
        assert model.score(later, truth) > (0.65 if is_classifier(model) else 0.4)
    model.save(tmp_path / "m")
    loaded, want = kn.load(tmp_path / "m"), answers(model, later)
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.feature_names_in_, frame.columns)
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        assert_allclose(answers(copy, later[later.columns[::-1]]), want, atol=1e-9)


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("fit --method svm --task classify", kn.SVC),
        ("fit --method svm --task regress --kernel laplacian", kn.SVR),
        ("fit --method ridge --task regress --sigma 2", kn.KernelRidge),
        ("fit --method ridge --task regress --loss huber", kn.KNetRegressor),
        ("fit --method ridge --task classify", kn.KNetClassifier),
        ("fit --method gp --task regress", kn.GaussianProcessRegressor),
        ("fit --method gp --task classify", kn.GaussianProcessClassifier),
        ("fit --method knet-paper", kn.KNetPaperClassifier),
        ("fit --task novelty --method svm --nu 0.1 --ignore y", kn.OutlierDetector),
    ],
)
def test_a_model_of_the_program_loads_in_its_class_and_fits_again(
    command, kind, points, knet, tmp_path
):
    frame, y = pd.DataFrame(points[0], columns=["a", "b"]), points[1]
    frame.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    knet(*command.split(), "t.csv", "-o", "m")
    model = kn.load(tmp_path / "m")
    assert type(model) is kind
    predict = "score_samples" if kind is kn.OutlierDetector else "predict"
    want = pd.read_csv(knet("predict", "m", "t.csv")).iloc[:, 0]
    assert_allclose(getattr(model, predict)(frame), want, atol=1e-9)
    again = clone(model).fit(frame.assign(y=y) if kind is kn.OutlierDetector else frame, y)
    assert_allclose(getattr(again, predict)(frame), want, atol=1e-3)


def test_several_outputs_share_a_file(points, tmp_path):
    x, _ = points
    model = kn.KernelRidge([0.1, 2], kernel="rbf").fit(x, x**2)
    model.save(tmp_path / "m")
    assert_array_equal(kn.load(tmp_path / "m").predict(x), model.predict(x))
    with pytest.raises(ValueError, match="several outputs"):
        model.explain(x)


@pytest.mark.parametrize("model", [*TRANSFORMERS, kn.KernelICA(), kn.HSICSelector(3)], ids=name)
def test_set_output(model, train):
    frame, total = (part[100:300] for part in train)
    pipeline = make_pipeline(clone(model), kn.SVR()).set_output(transform="pandas")
    found = pipeline.fit(frame, total)[0].transform(frame)
    assert found.index.equals(frame.index)
    assert_array_equal(found.columns, pipeline[0].get_feature_names_out())
    assert_array_equal(pipeline[1].feature_names_in_, found.columns)


def test_the_program_projects_as_python_does(points, knet, tmp_path):
    frame = pd.DataFrame(points[0], columns=["a", "b"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    for model in kn.KernelPCA(2, kernel="rbf"), kn.KernelICA():
        model.fit(frame).save(tmp_path / "m")
        assert_allclose(pd.read_csv(knet("transform", "m", "t.csv")), model.transform(frame))


def test_ica_unmixes():
    sources = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    mixed = sources @ [[1, 0.3], [0.5, 1]] + 7
    model = kn.KernelICA().fit(mixed)
    found = model.transform(mixed)
    assert (abs(np.corrcoef(found.T, sources.T)[:2, 2:]).max(axis=0) > 0.99).all()
    assert_allclose((mixed - model.mean_) @ model.components_.T, found, atol=1e-9)
    assert_allclose(model.inverse_transform(found), mixed)
    for neighbours in {"lags": 2}, {"grid": (20, 25)}, {"edges": np.c_[:499, 1:500]}:
        other = kn.KernelICA(**neighbours).fit_transform(mixed)
        assert (abs(np.corrcoef(other.T, found.T)[:2, 2:]).max(axis=0) > 0.98).all()


def test_ism_finds_the_direction_of_the_label():
    x = np.random.default_rng(0).normal(size=(300, 4))
    (direction,) = kn.ISM(1).fit(x, x[:, 0] > x[:, 1]).components_
    assert abs(direction @ [1, -1, 0, 0]) / np.sqrt(2) > 0.95


def test_the_selector_finds_an_interaction():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 6)), columns=[*"abcdef"])
    x["e"] = pd.Categorical(np.where(x["e"] > 0, "up", "down"))
    y = np.where(x["e"] == "up", 1, -1) * x["b"]
    assert kn.HSICSelector(2).fit_transform(x, y).equals(x[["b", "e"]])
    assert [*kn.HSICSelector(keep="significant").fit(x, y).get_feature_names_out()] == ["b", "e"]
    screened = kn.HSICSelector(keep="dependent").fit(x, x["a"] ** 2)
    assert (screened.ranking_[0], screened.get_support().sum()) == (1, 1)


def test_clusters_are_as_many_as_asked_and_rows_keep_theirs(tmp_path):
    x, y = make_moons(300, noise=0.05, random_state=0)
    model = kn.KernelClustering().fit(x)
    assert adjusted_rand_score(y, model.labels_) == 1
    model.save(tmp_path / "m")
    assert_array_equal(kn.load(tmp_path / "m").predict(x), model.labels_)
    assert len(set(kn.KernelClustering(5).fit_predict(x))) == 5


def test_odd_rows_are_no_quota():
    x = make_blobs(900, random_state=0)[0]
    model = kn.OutlierDetector(level=0.02).fit(x[:500])
    assert (model.predict(x[500:]) == -1).mean() < 0.05
    assert (model.predict(x[500:] + 20) == -1).all()
    assert_allclose(model.score_samples(x[600:601]), model.score_samples(x)[600:601])
    why = model.explain(x[:1] + [0, 20])
    assert (why.predictions[0], why.values.argmax()) == (-1, 1)


def test_a_change_from_a_constant_is_odd():
    model = kn.OutlierDetector().fit(np.ones((100, 2)))
    assert model.predict([[1, 1], [1, 2]]).tolist() == [1, -1]


def test_a_loaded_monitor_keeps_its_parameters(train, tmp_path):
    reference = train[0][["price", "region", "count"]]
    given = {"false_alarm_every": 500, "independent": True, "random_state": 3}
    monitor = kn.DriftMonitor(ignore=["region"], categorical=["count"], **given).fit(reference)
    monitor.save(tmp_path / "state")
    again = clone(kn.load(tmp_path / "state"))
    assert again.get_params() == monitor.get_params()
    again.fit(reference).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "state").read_bytes()


def test_the_monitor_goes_on_as_the_program_does(train, new, knet, tmp_path):
    columns = ["price", "region", "count"]
    reference, stream = train[0][columns], new[0][columns]
    monitor = kn.DriftMonitor().fit(reference)
    assert monitor.update(stream) == []
    monitor.save(tmp_path / "state")
    loaded, copy = kn.load(tmp_path / "state"), pickle.loads(pickle.dumps(monitor))
    shifted = stream.assign(price=stream["price"] + 2)
    (alarm,) = alarms = monitor.update(shifted)
    assert alarm.columns == monitor.drifting_columns_ == ["price"]
    assert (monitor.drifting_, monitor.n_samples_seen_) == (True, 800)
    assert loaded.update(shifted) == alarms
    assert [a for row in shifted.to_dict("records") for a in copy.update(row)] == alarms
    stream.head(8).to_csv(tmp_path / "more.csv", index=False)
    printed = knet("watch", "more.csv", "more.csv", "--state", "state", "--json")
    assert json.load(printed)["alarms"] == 0
    assert kn.load(tmp_path / "state").n_samples_seen_ == 408


def test_the_export_is_the_programs(regressor, knet, tmp_path):
    regressor.save(tmp_path / "m.knet")
    knet("export", "m.knet", "-o", "theirs.onnx")
    kn.load(tmp_path / "m.knet").export(tmp_path / "ours.onnx")
    assert (tmp_path / "ours.onnx").read_bytes() == (tmp_path / "theirs.onnx").read_bytes()
    with pytest.raises(ValueError, match="m.knet"):
        regressor.export(tmp_path / "m.knet")


def test_a_subclass_is_saved_as_its_base(points, tmp_path):
    class Own(kn.SVC):
        pass

    Own(C=5).fit(*points).save(tmp_path / "m")
    assert repr(kn.load(tmp_path / "m")) == "SVC(C=5)"


def test_a_small_machine_explains_before_and_after_saving(points, tmp_path):
    x, _ = points
    model = kn.SVR().fit(x, x[:, 0])
    model.save(tmp_path / "m")
    loaded, why = kn.load(tmp_path / "m"), model.explain(x[:5], precise=True)
    assert_allclose(why.base_values + why.values.sum(axis=1), model.predict(x[:5]))
    assert_allclose(loaded.explain(x[:5], precise=True).values, why.values, atol=1e-9)
    assert_allclose(loaded.novelty(x + 1), model.novelty(x + 1))
