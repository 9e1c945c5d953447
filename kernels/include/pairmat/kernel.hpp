// Everything that a kernel file may use. It needs no standard library, because NVRTC has none.
#pragma once

#include "pairmat/kernel/blocks.hpp"
#include "pairmat/kernel/complex.hpp"
#include "pairmat/kernel/declare.hpp"
#include "pairmat/kernel/dual.hpp"
#include "pairmat/kernel/number.hpp"
#include "pairmat/kernel/pair.hpp"
#include "pairmat/kernel/table.hpp"
#include "pairmat/kernel/vector.hpp"
#include "pairmat/special/bessel_k.hpp"
#include "pairmat/special/hankel.hpp"
#include "pairmat/special/rotne_prager.hpp"
#include "pairmat/special/triangle_layers.hpp"

using namespace pairmat;  // NOLINT(google-build-using-namespace): kernels call maths unqualified.
