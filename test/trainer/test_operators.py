"""Every operator against ONNX Runtime."""

import re

import numpy as np
import pytest

from aeb_trainer.operators import OPERATORS
from support import ROOT, load_network, network_output, normal, runtime_output, save_model

STORED = {
    **{"w": normal(4, 4, 3, 3), "even": normal(4, 2, 2, 2), "line": normal(3, 4, 3), "matrix": normal(6, 5)},
    **{"a": normal(4), "b": normal(4, seed=1), "positive": np.abs(normal(4, seed=2)), "two": normal(2)},
    **{"row": normal(6), "slope": normal(4, 1, 1), "dense": normal(4, 168), "half": np.float32(0.5)},
    **{"zoom": np.float32([1, 1, 2, 2]), "square": np.float32(2), "picks": np.int64([[[[0, -1]]], [[[2, 1]]]])},
    **{"twice": np.int64([[[[1, 1, -1]]], [[[0, 2, 0]]]]), "pairs": np.int64([[[0, 1], [1, -1]], [[0, 1], [1, 2]]])},
    **{"single": np.int64([[1, 3], [0, 0]]), "mask": np.tril(np.ones((7, 7), bool)), "bias": normal(7, 7)},
}
UNARY = "Abs Ceil Cos Elu Erf Exp Floor HardSigmoid HardSwish Identity LeakyRelu Neg Reciprocal Relu Selu Sigmoid Sin"
UNARY += " Softplus Tanh Softmax LogSoftmax Dropout Flatten GlobalAveragePool GlobalMaxPool Mish Gelu Round Sign"

# Statements apart by ";". An input such as [1,2] or [[1]] stands for an int64 constant: a vector or a scalar.
CASES = [
    *((20, f"y = {op}(x)") for op in UNARY.split()),
    *((17, f"y = {op}(x, row)") for op in ("Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Mod<fmod=1>")),
    *((17, f"m = {op}(x, row); y = Where(m, x, half)") for op in ("Less", "LessOrEqual", "Greater", "GreaterOrEqual")),
    *((13, f"y = Reduce{op}<axes=[1,-1], keepdims=0>(x)") for op in ("Mean", "Max", "Min", "L2", "Prod")),
    (18, "y = ReduceMean(x, [2,3])"),
    (18, "y = ReduceSum<noop_with_empty_axes=1>(x)"),
    (13, "y = ReduceSum(x, [1])"),
    (17, "p = Abs(x); s = Sqrt(p); y = Log(s)"),
    (17, "y = Pow(x, square)"),
    (17, "y = PRelu(x, slope)"),
    (20, 'y = Gelu<approximate="tanh">(x)'),
    (17, "e = Equal(x, x); n = IsNaN(x); o = Or(e, n); f = Not(n); m = And(o, f); y = Cast<to=1>(m)"),
    (17, "i = Cast<to=7>(x); j = Mul(i, [[5]]); d = Div(j, [[3]]); m = Mod(d, [[4]]); y = CastLike(m, x)"),
    (9, "y = Clip<min=-0.5, max=0.2>(x)"),
    (13, "y = Clip(x, half, square)"),
    (13, "y = Clip(x, , half)"),
    (11, "y = Softmax(x)"),
    (13, "y = Softmax<axis=1>(x)"),
    (17, "y = Conv<pads=[1,1,1,1], strides=[2,1]>(x, w, a)"),
    (17, "y = Conv<pads=[0,1,2,0], dilations=[2,1]>(x, w)"),
    *(
        (11, f'y = Conv<auto_pad="{mode}", group=2, strides=[2,1]>(x, even)')
        for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")
    ),
    (17, "r = Reshape(x, [0,0,-1]); y = Conv(r, line)"),
    *(
        (17, f"y = {op}<kernel_shape=[3,3], strides=[2,2], {padding}>(x)")
        for op in ("MaxPool", "AveragePool")
        for padding in ("pads=[1,1,1,1]", "pads=[0,0,1,2]", "ceil_mode=1", 'auto_pad="SAME_UPPER"')
    ),
    (17, "y = AveragePool<kernel_shape=[3,3], pads=[1,0,2,1], count_include_pad=1>(x)"),
    (17, "y = BatchNormalization<epsilon=0.1>(x, a, b, b, positive)"),
    (17, "y = InstanceNormalization(x, a, b)"),
    (17, "y = LayerNormalization(x, row, row)"),
    (21, "y = GroupNormalization<num_groups=2>(x, a, b)"),
    (17, "y = MatMul(x, matrix)"),
    (17, 'y = Einsum<equation="bchw,wk->bck">(x, matrix)'),
    (17, "f = Flatten(x); y = Gemm<transB=1, alpha=0.5, beta=2.0>(f, dense, a)"),
    (17, "f = Flatten(x); t = Transpose(f); y = Gemm<transA=1, transB=1, alpha=0.5>(t, dense)"),
    (9, "y = Slice<starts=[1,-4], ends=[3,99], axes=[1,3]>(x)"),
    (13, "y = Slice(x, [-2,0], [-9223372036854775807,9223372036854775807], [2,-1], [-2,2])"),
    (11, "p, y = Split<axis=1, split=[1,3]>(x)"),
    (18, "p, q, y = Split<axis=2, num_outputs=3>(x)"),
    (9, "y = Pad<pads=[0,1,0,2,0,0,3,1], value=2.0>(x)"),
    (18, "y = Pad(x, [1,2,0,-1], half, [1,-1])"),
    *((19, f'y = Pad<mode="{mode}">(x, [0,0,1,2,0,0,2,1])') for mode in ("reflect", "edge", "wrap")),
    (11, "u = Unsqueeze<axes=[1,-1]>(x); y = Squeeze<axes=[1]>(u)"),
    (13, "u = Unsqueeze(x, [2]); y = Expand(u, [3,1,1])"),
    (13, "u = Unsqueeze(x, [2]); y = Squeeze(u)"),
    (17, "t = Tile(x, [1,2,1,1]); c = Concat<axis=1>(t, x); y = Transpose<perm=[0,2,3,1]>(c)"),
    (17, "y = Gather<axis=2>(x, [[-1]])"),
    (17, "r = Range([[0]], [[6]], [[2]]); y = Gather<axis=-1>(x, r)"),
    (17, "y = GatherElements<axis=3>(x, picks)"),
    *((17, f"y = GatherND<batch_dims={axes}>(x, pairs)") for axes in (0, 1)),
    (17, "u = GatherElements<axis=3>(x, picks); n = Neg(u); y = ScatterElements<axis=3>(x, picks, n)"),
    (17, "u = GatherND(x, single); n = Neg(u); y = ScatterND(x, single, n)"),
    *(
        (18, f'u = {gather}(x, {places}); s = Sin(u); y = {scatter}reduction="{reduction}">(x, {places}, s)')
        for gather, scatter, places in (
            ("GatherElements<axis=3>", "ScatterElements<axis=3, ", "twice"),
            ("GatherND", "ScatterND<", "pairs"),
        )
        for reduction in ("add", "mul", "max", "min")
    ),
    (17, "m = Greater(x, half); n = NonZero(m); f = Cast<to=1>(n); y = Slice(f, [0], [9], [1])"),
    (17, "m = Greater(row, half); y = Compress<axis=-1>(x, m)"),
    (17, "i = Cast<to=7>(x); y = OneHot<axis=1>(i, [[3]], two)"),
    *((17, f"y = CumSum{how}(x, [[2]])") for how in ("", "<exclusive=1>", "<reverse=1>", "<exclusive=1, reverse=1>")),
    (17, "y = Trilu(x)"),
    (17, "y = Trilu<upper=0>(x, [[-1]])"),
    (17, "f = Flatten(x); e = EyeLike<k=1>(f); y = Add(f, e)"),
    (
        17,
        "r = Round(x); d = Div(x, r); i = IsInf(d); p = IsInf<detect_negative=0>(d); m = Xor(i, p); y = Cast<to=1>(m)",
    ),
    *(
        (23, f"y = Attention{how}")
        for how in ("(x, x, x, mask)", "<scale=0.1>(x, x, x, bias)", "<is_causal=1>(x, x, x)")
    ),
    (23, "r = Reshape(x, [0,-1,6]); y = Attention<q_num_heads=2, kv_num_heads=2>(r, r, r)"),
    (17, "f = Flatten(x); y = ai.onnx.ml.ArrayFeatureExtractor(f, [5,0])"),
    (17, "f = Reshape(x, [-1,2]); y = ai.onnx.ml.Scaler<offset=[1.0,2.0], scale=[3.0,0.5]>(f)"),
    *((17, f'f = Flatten(x); y = ai.onnx.ml.Normalizer<norm="{norm}">(f)') for norm in ("MAX", "L1", "L2")),
    (17, "r = Round(x); y = ai.onnx.ml.Imputer<imputed_value_floats=[9.0], replaced_value_float=1.0>(r)"),
    (17, "i = Cast<to=7>(x); y = ai.onnx.ml.OneHotEncoder<cats_int64s=[2,-1,0]>(i)"),
    (
        17,
        "i = Cast<to=7>(x); y = ai.onnx.ml.LabelEncoder<keys_int64s=[2,0], values_floats=[5.0,7.0]>(i)",
    ),
    (17, "s = Shape<start=2>(x); c = ConstantOfShape<value=float[1]{2}>(s); y = Mul(x, c)"),
    (17, "s = Size(x); f = Cast<to=1>(s); c = Constant<value_float=3.0>(); y = Sum(x, f, c)"),
    (13, 'y = Resize<mode="linear">(x, , zoom)'),
    (13, 'y = Resize<mode="cubic", coordinate_transformation_mode="align_corners">(x, , , [2,4,9,9])'),
    *((9, f'y = Upsample<mode="{mode}">(x, zoom)') for mode in ("nearest", "linear")),
    (7, 'y = Upsample<mode="linear", scales=[1.0,1.0,2.7,1.5]>(x)'),
    (13, 'y = Resize<mode="linear", coordinate_transformation_mode="asymmetric">(x, , , [2,4,12,5])'),
    (17, "y = ConvTranspose<strides=[2,2], pads=[1,0,1,2], output_padding=[1,1]>(x, w, a)"),
    (17, "y = ConvTranspose<group=2, dilations=[2,1]>(x, even)"),
    (11, 'e = Slice(zoom, [0], [0]); y = Resize<mode="nearest">(x, e, zoom)'),
]


@pytest.mark.parametrize(("opset", "statements"), CASES)
def test_matches_onnx_runtime(tmp_path, opset, statements):
    stored = dict(STORED)

    def as_constant(match):
        name, values = f"constant{len(stored)}", np.int64(match[1].strip("[]").split(","))
        stored[name] = values[0] if match[1].startswith("[[") else values
        return f", {name}" if match[0].startswith(",") else f"({name}"

    body = re.sub(r"(?:, |\()(\[+[-\d,]+\]+)", as_constant, statements).replace(";", "\n")
    path = save_model(tmp_path / "model.onnx", f"(float[N,4,7,6] x) => (float[] y) {{ {body} }}", opset, **stored)
    x = 2 * normal(2, 4, 7, 6)
    expected = runtime_output(path, x).reshape(2, -1)
    network = load_network(path)
    for _ in ("the run that folds", "a later run"):
        found = network_output(network, x=x)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_every_operator_has_a_case():
    tested = set(re.findall(r"= ([\w.]+)", " ".join(statements for _, statements in CASES)))
    assert OPERATORS.keys() - tested == {"ai.onnx.ml.ZipMap"}  # gives no tensor; a scikit-learn export has it


def test_shapes_that_follow_from_values_are_never_reused(tmp_path):
    text = """(float[N,3] x) => (float[N,3] y) {
        m = Greater(x, zero)
        n = NonZero(m)
        s = Size(n)
        c = CastLike(s, x)
        y = Add(x, c)
    }"""
    network = load_network(save_model(tmp_path / "model.onnx", text, zero=np.float32(0)))
    assert [network_output(network, x=np.float32([row]))[0, 0] for row in ([0, 0, 1], [0, 1, 1])] == [2, 4]


def test_an_if_takes_the_branch_that_each_batch_asks_for(tmp_path):
    text = """(float[N,2] x) => (float[N,2] y) {
        doubled = Add(x, x)
        total = ReduceSum<keepdims=0>(x)
        positive = Greater(total, zero)
        y = If(positive) <
            then_branch = up () => (float[N,2] a) { a = Mul(doubled, x) },
            else_branch = down () => (float[N,2] b) <float[2] step = {1, 2}> { b = Add(doubled, step) }
        >
    }"""
    model = save_model(tmp_path / "model.onnx", text, zero=np.float32(0))
    network = load_network(model)
    for x in np.float32([[[3, 1]], [[-3, 1]], [[2, 2]]]):
        np.testing.assert_array_equal(network_output(network, x=x), runtime_output(model, x))


def test_the_manual_lists_exactly_the_known_operators():
    section = (ROOT / "docs/reference/trainer.md").read_text().split("## Operators")[1].split("\n## ")[0]
    rows = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")][2:]
    assert set(re.findall(r"\w+", " ".join(rows))) == {op.removeprefix("ai.onnx.ml.") for op in OPERATORS}
