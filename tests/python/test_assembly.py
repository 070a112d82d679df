import pytest
from assembly import amd_main_loop, intel_main_loop
from compile_for import Build, fault_of

AMD = """
gemm:
\tv_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
.LBB0_1:                                ;   in Loop: Header=BB0_2 Depth=1
\tv_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
\tv_perm_b32 v1, v2, v3, 0x5040100
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
\tds_load_b128 v[8:11], v4
; %bb.3:                                ;   in Loop: Header=BB0_2 Depth=1
\tglobal_load_b128 v[8:11], v5, s[0:1]
\tv_add_nc_u32_e32 v5, 16, v5
\ts_branch .LBB0_1
.LBB0_4:                                ; =>This Inner Loop Header: Depth=1
\tv_fmac_f32_e32 v0, v1, v2
.LBB0_5:
\tv_mov_b32_e32 v0, 0
"""

INTEL = """
// B000: Preds:{},  Succs:{B001}
        dpas.8x8 (16|M0)         r47:f  r47:f  r186:bf  r14.0:bf
// B001: Preds:{B002, B000},  Succs:{B002}
_0_417:
(W)     add (1|M0)               r3.2<1>:d     r2.13<0;1,0>:d    r2.2<0;1,0>:d
        load_block2d.ugm.d16.a64 (1|M0)  r14:31 [r7:1]
// B002: [inDivergent],  Preds:{B001},  Succs:{B003, B001}
        dpas.8x8 (16|M0)         r47:f  r47:f  r186:bf  r14.0:bf
(W&f1.0) jmpi                                _0_417
// B003: Preds:{B002},  Succs:{}
        mov (16|M0)              r84.0<1>:ud   0x0:ud
"""


def test_amds_main_loop_is_the_one_with_matrix_instructions():
    loop = amd_main_loop(AMD, "gfx1201")
    assert loop.counts == {"matrix": 1, "vector": 2, "local": 1, "global": 1, "other": 1}
    assert loop.ceiling == pytest.approx(16 / 18)


def test_local_memory_can_set_the_ceiling():
    reads = AMD.replace("\tds_load_b128 v[8:11], v4\n", "\tds_load_b128 v[8:11], v4\n" * 4)
    assert amd_main_loop(reads, "gfx1201").ceiling == pytest.approx(0.5)


def test_intels_main_loop_runs_from_the_target_of_a_jump_back():
    loop = intel_main_loop(INTEL, "bmg")
    assert loop.counts == {"matrix": 1, "vector": 1, "global": 1, "other": 1}


def test_a_loop_that_falls_short_is_a_fault(tmp_path):
    source = tmp_path / "block_dpas_2d.cl"
    source.write_text("#define BLOCKS_M 2\n#define BLOCKS_N 2\n#define WAVE_M 32\n")
    assert "3.00 other" in fault_of(Build(loop=intel_main_loop(INTEL, "bmg")), source, "bmg")
    slow = amd_main_loop(AMD.replace("v_perm_b32", "v_nop\n\tv_nop\n\tv_perm_b32"), "gfx1201")
    assert "only 80%" in fault_of(Build(loop=slow), source, "gfx1201")
    assert "no matrix instruction" in fault_of(Build(), source, "gfx1201")
