"""Export the shipped tracer as the ONNX graph that runs it on a CPU. Run it whenever its checkpoint changes.

python benchmarks/recipes/tracer_graph.py
"""

import onnx
import torch

from cloud2curve.formats.checkpoint import load_checkpoint
from cloud2curve.trace.network import GRAPH, INPUTS, SHIPPED, build_tracer
from cloud2curve.trace.ports import PAIR_FEATURES, PORT_FEATURES, ROW

ROWS, PAIRS = 5, 7

tracer = build_tracer(load_checkpoint(SHIPPED, "tracer")).eval().requires_grad_(False)
example = (
    torch.zeros(ROWS, ROW, PORT_FEATURES),
    torch.zeros(ROWS, ROW, dtype=torch.long),
    torch.zeros(ROWS * ROW, dtype=torch.long),
    torch.zeros(PAIRS, 3, dtype=torch.long),
    torch.zeros(PAIRS, PAIR_FEATURES),
)
any_length = (tuple({0: torch.export.Dim.DYNAMIC} for _ in example),)
model = torch.onnx.export(tracer, example, input_names=INPUTS, dynamic_shapes=any_length, opset_version=20).model_proto
for part in (*model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output, model.graph):
    part.ClearField("metadata_props")  # stack traces, with the paths of the machine that ran this
onnx.save(model, GRAPH)
