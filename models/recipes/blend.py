"""Mix the weights of a model with those of another of the same shape, such as the one it started from."""

import argparse
from pathlib import Path

import onnx
from onnx.numpy_helper import from_array, to_array

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("other", type=Path)
parser.add_argument("share", type=float, help="of the other")
parser.add_argument("out", type=Path)
args = parser.parse_args()
model, others = onnx.load(args.model), onnx.load(args.other).graph.initializer
by_name = {weights.name: to_array(weights) for weights in others}
for weights in model.graph.initializer:
    mixed = (1 - args.share) * to_array(weights) + args.share * by_name[weights.name]
    weights.CopyFrom(from_array(mixed, weights.name))
with args.out.open("xb") as file:
    onnx.save(model, file)
