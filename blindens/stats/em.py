"""The EM loop that every model with one posterior over the classes is fitted by."""

from collections.abc import Callable

from jaxtyping import Array, Float

from blindens.core.em import iterate, movement, pin
from blindens.data.problem import Fit, P, Problem


def run_em(
    problem: Problem,
    m_step: Callable[[Array, P], P],
    e_step: Callable[[P], Array],
    params: P,
    posterior: Float[Array, "N K"],
    *,
    max_iter: int,
    tol: float,
) -> Fit[P]:
    """Alternate the two steps from `posterior`, until less than `tol` of probability moves.

    `m_step` takes a posterior and the previous parameters, which are `params` at first. Gold items
    are held at their class, and padding items do not count toward convergence.
    """

    def step(state: tuple[P, Array]) -> tuple[tuple[P, Array], Array]:
        params = m_step(state[1], state[0])
        posterior = pin(e_step(params), problem.gold)
        return (params, posterior), movement(state[1], posterior, problem.panel.real)

    start = params, pin(posterior, problem.gold)
    (params, posterior), ending = iterate(step, start, max_iter=max_iter, tol=tol)
    return Fit(
        params=params,
        probabilities=posterior,
        confusion=params.get("confusion"),
        diagnostics=ending._asdict(),
    )
