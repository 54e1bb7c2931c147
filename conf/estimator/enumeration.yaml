# @package method.estimator
_target_: blindens.cla.enumeration
