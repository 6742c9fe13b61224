import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from senseflow import SenseInducer, UsageError


def test_every_row_gets_a_sense_or_minus_one(posts, expected):
    wanted = np.array([[expected.get((row, target)) or -1 for target in ["mars", "jaguar"]] for row in posts.index])
    model = SenseInducer(["Mars", "jaguar"])
    assert (model.fit_predict(posts.set_index(posts.index % 2)) == wanted).all()
    assert (pickle.loads(pickle.dumps(model)).predict(posts["text"].tolist()) == wanted).all()
    assert (SenseInducer("jaguar").fit_predict(pl.from_pandas(posts)) == wanted[:, 1]).all()


def test_scikit_learn_can_clone_tune_and_chain_it(demo):
    jaguars = demo[demo["target"] == "jaguar"]
    search = GridSearchCV(SenseInducer("jaguar", workers=1), {"senses": [1, 2]}, scoring="adjusted_rand_score", cv=2)
    search.fit(jaguars["text"], jaguars["sense"])
    assert search.best_estimator_.get_params() == {"targets": "jaguar", "workers": 1, "senses": 2}
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["text"]), clone(search.best_estimator_))
    assert (pipeline.fit(jaguars).predict(jaguars) == search.predict(jaguars["text"])).all()
    with pytest.raises(UsageError, match="not fitted"):
        clone(search.best_estimator_).predict(["a jaguar"])
