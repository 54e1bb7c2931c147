# @package method.network
# Your own modules: method.network.encoder._target_=my_module.Encoder, and likewise the decoder.
_target_: blindens.cla.Network
_partial_: true
encoder:
  _target_: ???
  _partial_: true
decoder:
  _target_: ???
  _partial_: true
