# What the scripts in this folder share. Source it; it leaves the working directory alone.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly root

say() { printf '== %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

as_root() { if (($(id -u) == 0)); then "$@"; else sudo "$@"; fi; }

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query > /dev/null; then
    say "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${Status}' "$package" 2> /dev/null) != *"ok installed"* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  (($(id -u) == 0)) || command -v sudo > /dev/null ||
    fail "no sudo here; as root, run: apt-get install ${missing[*]}"
  say "Installing ${missing[*]}"
  as_root apt-get -q update || say "Going on with the package lists that are there"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -q install -y --no-install-recommends "${missing[@]}"
}

# conda_packages FOLDER NAME... installs conda-forge's packages there, once.
conda_packages() {
  [[ ! -d $1/conda-meta ]] || return 0
  command -v micromamba > /dev/null || fail "micromamba is missing, and is to install ${*:2}"
  micromamba create -q -y -p "$1" -c conda-forge "${@:2}"
}

# For tools/compile_for.py. Debian's are too old for RDNA 4.
install_amd_libraries() {
  conda_packages "$root/build/rocm" --no-deps rocm-device-libs=6.4.3
  export ROCM_DEVICE_LIB_PATH=$root/build/rocm/lib/amdgcn/bitcode
}

# compile_standard GPU DEVICES [FILES] compiles the programs of a described GPU's standard
# candidates, or those from the kernel files whose names match. It works in $scratch.
# shellcheck disable=SC2154
compile_standard() {
  build/bin/kernpick_sources "$1" "$scratch/$1" suites/conv.csv suites/gemm.csv \
    tools/sixteen-bits.csv tools/matrix-units.csv
  find "$scratch/$1" -regextype egrep -regex ".*-(${3:-.*})\.cl" -print0 | sort -z |
    xargs -0 python3 tools/compile_for.py "$2"
}

# Each LLVM release formats and warns a little differently, so only one can be the judge.
excuse_other_release() {
  local tool=$1 judge=$2 version
  version=$("$tool" --version) && [[ $version != *"version $judge."* ]] || return 1
  say "These findings do not count: the sources are held to $tool $judge"
}

# Prints its name. Release 22 does not search system headers, which makes it several times faster.
install_clang_tidy() {
  local tidy=clang-tidy-22
  apt-cache show $tidy &> /dev/null || tidy=clang-tidy
  install_packages $tidy >&2
  echo $tidy
}

# PyTorch and the rest of what the Python tests need, in build/python-env.
install_python_environment() {
  local environment=$root/build/python-env
  [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
  say "Installing PyTorch and ONNX"
  "$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    -r "$root/tests/python/requirements.txt"
}

# prepare_python TARGET... also puts the module in build/python. pip would compile the library
# again: tools/check-packages tries the wheel that users get.
prepare_python() {
  install_development_packages
  install_python_environment
  configure_everything build
  build build --target "$@"
  ln -sf "$root"/python/kernpick/{*.py,torch} "$root/include" build/python/kernpick
  # PyTorch's idle threads would spin on the cores that PoCL needs, which takes five times as long.
  export OMP_NUM_THREADS=1 PYTHONPATH=$root/build/python PATH=$root/build/python-env/bin:$PATH
}

has_opencl_driver() {
  local vendors=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
  # The loader also takes one driver, in place of a folder of them.
  [[ $vendors == *.icd || $vendors == *.so* || -n ${OCL_ICD_FILENAMES:-} ]] ||
    compgen -G "$vendors/*.icd" > /dev/null
}

# For the library, the program and the examples; and any more that are given.
install_build_packages() {
  local packages=(
    g++ cmake ninja-build pkg-config
    ocl-icd-opencl-dev libclblast-dev libfmt-dev nlohmann-json3-dev libxxhash-dev
    libcli11-dev libcsv-dev zlib1g-dev
  )
  has_opencl_driver || packages+=(pocl-opencl-icd)
  install_packages "${packages[@]}" "$@"
}

# For the tests, the benchmarks and the linters too.
install_development_packages() {
  install_build_packages \
    libgtest-dev libgmock-dev librapidcheck-dev \
    libopenmpi-dev openmpi-bin libbenchmark-dev libdnnl-dev libopenblas-dev \
    clang-format shellcheck python3-venv
}

# copy_sources FOLDER copies the working tree, without what git ignores.
copy_sources() {
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -c | tar -C "$1" -x
}

# in_turn FOLDER COMMAND... Checks that run side by side may share a build folder.
in_turn() { mkdir -p "$root/$1" && flock "$root/$1" "${@:2}"; }

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local options=()
  if command -v ccache > /dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  # Unlike -G, the variable gives way to the generator of a folder that is already there.
  CMAKE_GENERATOR=Ninja in_turn "$1" \
    cmake -S "$root" -B "$root/$1" --log-level=WARNING "${options[@]}" "${@:2}"
}

configure_everything() {
  configure "$@" -DKERNPICK_BUILD_PROGRAM=ON -DKERNPICK_BUILD_EXAMPLES=ON \
    -DKERNPICK_BUILD_TESTS=ON -DKERNPICK_BUILD_BENCHMARKS=ON -DKERNPICK_WERROR=ON
}

# build FOLDER [CMAKE_OPTION...]
build() {
  in_turn "$1" cmake --build "$root/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}"
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$root/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

# quietly COMMAND... shows the output only if the command fails. It uses the caller's $scratch.
# shellcheck disable=SC2154
quietly() { "$@" > "$scratch/log" 2>&1 || { cat "$scratch/log" && false; }; }

# require_accuracy COMMAND... The command trains on Fashion-MNIST. It uses the caller's $scratch.
require_accuracy() {
  local least=0.87
  "$@" | tee "$scratch/training.log"
  awk -v least=$least '/test accuracy/ { last = $NF + 0 } END { exit !(last >= least) }' \
    "$scratch/training.log" || fail "the test accuracy is below $least"
}

# run_stages [NAME...] runs the function stage_NAME for each name, or for all in the caller's array
# `stages`. One that fails does not stop the next, and all that failed are named at the end.
# shellcheck disable=SC2154
run_stages() {
  local stage status failed=()
  (($# > 0)) || set -- "${stages[@]}"
  for stage in "$@"; do
    declare -F "stage_$stage" > /dev/null || fail "no stage '$stage'; choose from: ${stages[*]}"
  done
  for stage in "$@"; do
    say "$stage"
    # Inside `if` or `||`, bash would ignore -e for the whole stage.
    set +e
    (
      set -e
      "stage_$stage"
    )
    status=$?
    set -e
    ((status == 0)) || failed+=("$stage")
  done
  ((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
}
