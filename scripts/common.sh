# What the scripts share. Source it from the repository's root.
# shellcheck shell=bash disable=SC2034

venv=${PAIRMAT_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/pairmat-venv}

# configure FOLDER [OPTION...]: a folder that is already configured keeps its generator.
configure() {
  local generator=(-G Ninja)
  [[ ! -f $1/CMakeCache.txt ]] || generator=()
  cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING "${@:2}"
}

# run_tests FOLDER [OPTION...]: side by side, unless they would share a GPU, since one fills its memory.
run_tests() {
  local jobs=1
  [[ -e /dev/nvidiactl ]] || jobs=$(nproc)
  OMP_WAIT_POLICY=passive ctest --test-dir "$1" -j "$jobs" --output-on-failure --no-tests=error "${@:2}"
}

# The library refuses to fall back quietly from a GPU that it cannot use, so say it here instead.
hide_unusable_gpu() {
  if [[ -e /dev/nvidiactl && ! -e build/lib/libpairmat_cuda.so ]]; then
    echo "There is a GPU, but no CUDA Toolkit 12 or later was found, so this runs on the CPU."
    export CUDA_VISIBLE_DEVICES=
  fi
}
