// A Plummer sphere in equilibrium under leapfrog, in units where G, the total mass and the scale
// radius are 1. One product a step gives every body's potential and acceleration.
//
//   nbody [BODIES [STEPS [TOLERANCE]]]     prints the time, the energy drift and the method
#include <array>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>
#include <sstream>

#include "pairmat/pairmat.hpp"

namespace {

constexpr double softening = 0.05;
// No bound body is faster than √2, so crossing the softening length takes over three steps.
constexpr double time_step = 0.01;
// Leapfrog's own drift at this step is under a fifth of this, from 100 bodies up.
constexpr double leapfrog_drift = 1e-3;

class Random {
 public:
  // In (0, 1), and the same with every standard library.
  double uniform() { return std::ldexp(static_cast<double>(bits_() >> 12) + 0.5, -52); }

  std::array<double, 3> vector_of_length(double length) {
    const double z = 2 * uniform() - 1;
    const double angle = 2 * std::numbers::pi * uniform();
    const double ring = length * std::sqrt(1 - z * z);
    return {ring * std::cos(angle), ring * std::sin(angle), length * z};
  }

 private:
  std::mt19937_64 bits_{1};
};

// The speed over the escape speed has the density q²(1 − q²)^3.5, which stays below 0.1.
double share_of_escape_speed(Random& random) {
  while (true) {
    const double q = random.uniform();
    if (0.1 * random.uniform() < q * q * std::pow(1 - q * q, 3.5)) return q;
  }
}

struct Bodies {
  std::vector<double> masses;
  std::vector<double> positions;
  std::vector<double> velocities;
  std::vector<double> field;  // For each body, minus the potential and then the acceleration.

  void kick(double time) {
    for (std::size_t i = 0; i < masses.size(); ++i) {
      for (int k = 0; k < 3; ++k) velocities[3 * i + k] += time * field[4 * i + 1 + k];
    }
  }

  void drift(double time) {
    for (std::size_t k = 0; k < positions.size(); ++k) positions[k] += time * velocities[k];
  }

  double energy() const {
    double sum = 0;
    for (std::size_t i = 0; i < masses.size(); ++i) {
      const double* v = &velocities[3 * i];
      // The softened kernel is finite at r = 0, so the product includes the body's own potential.
      const double potential = masses[i] / softening - field[4 * i];
      sum += masses[i] * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + potential) / 2;
    }
    return sum;
  }
};

Bodies plummer_sphere(int count) {
  Random random;
  Bodies bodies{std::vector(count, 1.0 / count), {}, {}, std::vector<double>(4L * count)};
  for (int i = 0; i < count; ++i) {
    const double mass_inside = random.uniform();
    const double radius = 1 / std::sqrt(std::pow(mass_inside, -2.0 / 3) - 1);
    const double escape_speed = std::sqrt(2 / std::hypot(1, radius));
    const double speed = share_of_escape_speed(random) * escape_speed;
    for (const double x : random.vector_of_length(radius)) bodies.positions.push_back(x);
    for (const double v : random.vector_of_length(speed)) bodies.velocities.push_back(v);
  }
  return bodies;
}

pairmat::Operator gravity_of(const Bodies& bodies, double tolerance) {
  pairmat::Options options;
  options.kernel = "plummer";
  options.parameters = {{"softening", softening}};
  options.sources = pairmat::Array(bodies.positions, 3);
  options.target_derivative = PAIRMAT_VALUE_AND_GRADIENT;
  options.tolerance = tolerance;
  options.applies = 1;  // The points move after every product.
  return {pairmat::Library::linked(), options};
}

template <class Number>
Number parse(const char* name, const std::string& word, int least) {
  std::istringstream stream(word);
  Number value = 0;
  if (stream >> value && stream.eof() && value >= least) return value;
  throw std::invalid_argument(std::string(name) + " must be a number from " +
                              std::to_string(least) + " up, not '" + word + "'");
}

}  // namespace

int main(int argc, char** argv) try {
  const int count = argc > 1 ? parse<int>("BODIES", argv[1], 2) : 2000;
  const int steps = argc > 2 ? parse<int>("STEPS", argv[2], 1) : 400;
  const double tolerance = argc > 3 ? parse<double>("TOLERANCE", argv[3], 0) : 1e-3;
  // The potential energy is twice the total in size, and two energies are compared.
  const double allowed_drift = leapfrog_drift + 4 * tolerance;

  Bodies bodies = plummer_sphere(count);
  pairmat::Operator gravity = gravity_of(bodies, tolerance);
  gravity.apply(bodies.masses, bodies.field);
  const double first_energy = bodies.energy();
  const std::string device = nlohmann::json::parse(gravity.describe()).at("device");
  std::printf("# %d bodies on %s, tolerance %g\n", count, device.c_str(), tolerance);
  std::printf("# time, relative energy drift, method\n");

  for (int step = 1; step <= steps; ++step) {
    bodies.kick(time_step / 2);
    bodies.drift(time_step);
    gravity.move_points(pairmat::Array(bodies.positions, 3));
    gravity.apply(bodies.masses, bodies.field);
    bodies.kick(time_step / 2);

    const double drift = (bodies.energy() - first_energy) / std::abs(first_energy);
    const std::string method = nlohmann::json::parse(gravity.describe()).at("method");
    std::printf("%.2f % .3e %s\n", step * time_step, drift, method.c_str());
    if (!(std::abs(drift) <= allowed_drift)) {
      std::fprintf(stderr, "nbody: the energy drifted by more than %g\n", allowed_drift);
      return 1;
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "nbody: %s\n", error.what());
  return 1;
}
