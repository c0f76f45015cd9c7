"""A program written by hand in the TPU compiler's notation, and added up by hand."""

import pytest

from zero.diagnostics import cycles
from zero.diagnostics.chips import Chip

# A row costs 8 cycles, and a cycle moves 100 bytes.
CHIP = Chip("toy", cores=1, memory=0, bytes_a_second=2e11, hertz=2e9)


def about(scopes, estimate=None):
    config = f', backend_config={{"estimated_cycles":"{estimate}"}}' if estimate else ""
    return f'metadata={{op_name="pmap(play)/{scopes}/op"}}{config}'


PROGRAM = f"""HloModule play

%product (x: bf16[8,128]) -> bf16[8,128] {{
  %x = bf16[8,128]{{1,0}} parameter(0)
  %planes = bf16[8,128]{{1,0}} negate(%x), {about("rules")}
  ROOT %conv = bf16[8,128]{{1,0}} convolution(%planes, %x), {about("tree/network")}
}}

%mixture (y: f32[8]) -> f32[8] {{
  %y = f32[8]{{0}} parameter(0)
  %value = f32[8]{{0}} tanh(%y), {about("tree/network")}
  ROOT %sum = f32[8]{{0}} add(%value, %y), {about("tree")}
}}

%fetch (table: u32[99,200], rows: s32[10]) -> u32[10,200] {{
  %table = u32[99,200]{{1,0}} parameter(0)
  %rows = s32[10]{{0}} parameter(1)
  ROOT %got = u32[10,200]{{1,0}} gather(%table, %rows), offset_dims={{1}}, {about("tree")}
}}

%cheap (c: f32[8]) -> f32[8] {{
  ROOT %little = f32[8]{{0}} negate(%c), {about("rules", 3)}
}}

%dear (d: f32[8]) -> f32[8] {{
  ROOT %much = f32[8]{{0}} sine(%d), {about("rules", 30)}
}}

%spreads (s: (pred[])) -> pred[] {{
  %s = (pred[]) parameter(0)
  ROOT %changed = pred[] get-tuple-element(%s), index=0
}}

%spread (t: (pred[])) -> (pred[]) {{
  ROOT %shift = (pred[]) or(%t, %t), {about("tree/rules/flood", 7)}
}}

%counts (n: (s32[])) -> pred[] {{
  %n = (s32[]) parameter(0)
  %limit = s32[]{{:T(128)}} constant(4)
  %turn = s32[]{{:T(128)}} get-tuple-element(%n), index=0
  ROOT %goes_on = pred[]{{:T(512)}} compare(%turn, %limit), direction=LT
}}

%simulate (p: (s32[])) -> (s32[]) {{
  %p = bf16[8,128]{{1,0}} parameter(0)
  %moved = bf16[8,125]{{0,1:T(8,128)(2,1)}} copy(%p)
  %tower = bf16[8,128]{{1,0}} fusion(%moved), kind=kOutput, calls=%product, {about("rules", 1000)}
  %mixed = f32[8]{{0}} fusion(%p), kind=kLoop, calls=%mixture, {about("tree/network", 20)}
  %read = u32[10,200]{{1,0}} fusion(%p, %p), kind=kCustom, calls=%fetch
  %few = f32[3,50]{{1,0}} constant({{...}})
  %sown = f32[99,50]{{1,0}} scatter(%p, %p, %few), update_window_dims={{1}}, {about("tree", 5)}
  %kept = f32[99,50]{{1,0}} dynamic-update-slice(%sown, %few, %p), {about("tree")}
  %either = f32[8]{{0}} conditional(%p, %p, %p), branch_computations={{%cheap, %dear}}
  ROOT %fill = (pred[]) while(%p), condition=%spreads, body=%spread, {about("tree/rules/flood")}
}}

ENTRY %main (a: (s32[])) -> (s32[]) {{
  %a = (s32[]) parameter(0)
  ROOT %search = (s32[]) while(%a), condition=%counts, body=%simulate, {about("tree")}
}}
"""


def test_every_operation_gets_its_part_its_runs_and_a_cost():
    found = cycles.costs(PROGRAM, CHIP, {"tree": 6, "flood": 2.5})
    assert {cost.instruction.name: cost[1:] for cost in found} == {
        "moved": ("network", pytest.approx(4 * 2 * 2000 / 100), 4, "copy"),
        "tower": ("network", 4 * 1000, 4, None),
        "mixed": ("tree", 4 * 20, 4, None),
        "read": ("tree", pytest.approx(4 * 10 * 2 * 8), 4, "gather"),  # 200 words are two rows.
        "sown": ("tree", pytest.approx(4 * (3 * 8 + 5)), 4, "scatter"),
        "kept": ("tree", pytest.approx(4 * 2 * 600 / 100), 4, "dynamic-update-slice"),
        "much": ("rules", 4 * 30, 4, None),
        "shift": ("rules", 4 * 2.5 * 7, 10, None),
        "goes_on": ("tree", 5, 5, "compare"),  # Nothing is free.
    }
