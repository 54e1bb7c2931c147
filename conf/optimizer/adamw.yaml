# @package method.optimizer
# The method calls it with its learning_rate. Set any other argument as method.optimizer.KEY.
_target_: optax.adamw
_partial_: true
