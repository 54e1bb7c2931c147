# @package method.estimator
_target_: blindens.cla.gumbel
temperature: 0.5
hard: false
