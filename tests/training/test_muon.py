import keras
import numpy as np

from qanet_tf.training.muon import StackedMuon


def test_stacked_muon_takes_the_steps_of_keras_muon():
    random = np.random.default_rng(0)
    shapes = (6, 4), (6, 4), (4, 6), (5,)
    start, *gradients = ([random.normal(size=shape).astype("float32") for shape in shapes] for _ in range(4))
    ends = []
    for kind in (keras.optimizers.Muon, StackedMuon):
        variables, optimizer = [keras.Variable(array) for array in start], kind(0.1, weight_decay=0.05)
        optimizer.build(variables)
        for step in gradients:
            optimizer.apply([keras.ops.convert_to_tensor(array) for array in step], variables)
        ends.append(np.concatenate([variable.numpy().ravel() for variable in variables]))
    np.testing.assert_allclose(*ends, atol=1e-4)
