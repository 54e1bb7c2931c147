# @package method.network
# Your own encoder, with the usual decoder: method.network.encoder._target_=my_module.Encoder.
_target_: blindens.cla.Network
_partial_: true
encoder:
  _target_: ???
  _partial_: true
