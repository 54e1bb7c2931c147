# @package method.optimizer
# The method calls it with its learning_rate. Set any other argument as method.optimizer.KEY.
_target_: optax.sgd
_partial_: true
momentum: 0.9
