# @package method.network
# An encoder and a decoder with no hidden layer.
_target_: blindens.cla.Network
_partial_: true
hidden: []
