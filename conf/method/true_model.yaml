# The generator's own posterior, for data=synthetic. The other choices are the library's methods.
name: true_model
