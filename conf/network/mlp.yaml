# @package method.network
# CLA's perceptrons. Set any argument of Network as method.network.KEY.
_target_: blindens.cla.Network
_partial_: true
