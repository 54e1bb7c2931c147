import numpy as np

from blindens.core.factor import Numbers, Typical, fit_loadings


def one_step(votes):
    items, annotators = votes.shape
    item, annotator = np.indices(votes.shape).reshape(2, -1)
    numbers = Numbers(
        value=votes.reshape(-1, 1),
        cast=np.ones(votes.size),
        annotator=annotator,
        cell=np.arange(votes.size),
        cell_item=item,
        cell_group=annotator,
        sure=np.ones(items),
    )
    ones = np.ones(annotators)
    start = {"offset": 0 * ones[:, None], "slope": ones, "noise": ones / 100, "shared": 0 * ones}
    options = {"smoothing": 0.0, "reach": np.inf, "max_iter": 1, "tol": 0.0}
    return fit_loadings(start, numbers, Typical(1.0, 0.01, 1.0), **options)[0]


def test_a_precise_annotators_noise_does_not_drift_over_a_million_votes():
    rng = np.random.default_rng(0)
    votes = rng.standard_normal((1000, 1)) + 0.1 * rng.standard_normal((1000, 3))
    few, many = one_step(votes), one_step(np.tile(votes, (1000, 1)))
    np.testing.assert_allclose(many["noise"], few["noise"], rtol=0.005)
