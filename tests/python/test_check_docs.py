import runpy
from pathlib import Path

faults = runpy.run_path(str(Path(__file__).parents[2] / "tools/check_docs.py"))["faults"]


def test_code_that_no_source_has_is_found_and_wrapping_is_not(tmp_path):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/one.cpp").write_text("int main() {\n  run(1,\n      2);\n}\n")
    blocks = ["cpp\nrun(1, 2);", "sh\nmake", "cpp\nrun(1, 3);", "python\nrun(1, 2);"]
    (tmp_path / "README.md").write_text("".join(f"```{block}\n```\n" for block in blocks))
    assert [fault.split()[0] for fault in faults(tmp_path)] == ["README.md:7:", "README.md:10:"]
