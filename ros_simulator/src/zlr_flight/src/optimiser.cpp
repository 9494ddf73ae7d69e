#include "zlr_flight/optimiser.hpp"

#include <nlopt.h>

#include <memory>

namespace zlr {
namespace {

// Weights, in seconds of flight time.
constexpr double kJerk = 0.2, kExcess = 60, kEnd = 20;
constexpr double kUnwanted = 5, kTooNear = 100;  // inside a wanted margin, and a pressed one
constexpr int kEvaluations = 250, kRounds = 3;   // never seconds, so any machine plans the same

// The cost of a distance, and its slope.
std::pair<double, double> crowding(double distance, const Margins& margins, double stiffness) {
  const double unwanted = std::max(margins.wanted - distance, 0.);
  const double too_near = std::max(margins.pressed - distance, 0.);
  return {kUnwanted * square(unwanted) + stiffness * kTooNear * square(too_near),
          -2 * (kUnwanted * unwanted + stiffness * kTooNear * too_near)};
}

}  // namespace

Optimiser::Optimiser(const Surroundings& around, const Motion<Vec3>& start, const Seed& seed,
                     double height)
    : around_(around), start_(start) {
  const int spans = seed.positions.size() - 1;
  target_ << seed.positions.back(), height;
  variables_.resize(3 * (spans - 2) + 1);
  for (int k = 3; k <= spans; ++k) {  // control point k lies near the position at knot k - 1
    const int knot = k == spans ? spans : k - 1;
    variables_.segment<3>(3 * (k - 3)) << seed.positions[knot],
        start.position.z() + (height - start.position.z()) * knot / spans;
  }
  variables_[3 * (spans - 2)] = std::log(std::clamp(seed.duration / spans, 0.2, 1.));
}

std::optional<Spline<Vec3>> Optimiser::solve() {
  const int size = variables_.size();
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> solver(
      nlopt_create(NLOPT_LD_LBFGS, size), nlopt_destroy);
  const auto objective = [](unsigned, const double* x, double* gradient, void* self) {
    return static_cast<Optimiser*>(self)->cost(x, gradient);
  };
  Eigen::VectorXd low = variables_.array() - 5, high = variables_.array() + 5;
  low[size - 1] = std::log(0.15), high[size - 1] = std::log(1.5);
  nlopt_set_min_objective(solver.get(), objective, this);
  nlopt_set_lower_bounds(solver.get(), low.data());
  nlopt_set_upper_bounds(solver.get(), high.data());
  nlopt_set_maxeval(solver.get(), kEvaluations);
  nlopt_set_vector_storage(solver.get(), 12);
  nlopt_set_ftol_rel(solver.get(), 1e-6);
  for (int round = 0; round < kRounds; ++round, stiffness_ *= 6) {
    // NLopt's verdict is ignored: a failed run may leave a good spline, and a good run a bad one.
    double least;
    nlopt_optimize(solver.get(), variables_.data(), &least);
    if (!variables_.allFinite()) break;
    unpack(variables_.data());
    if (around_.within_limits(spline_) &&
        around_.first_conflict(spline_, around_.time) == kInfinity)
      return spline_;
  }
  return std::nullopt;
}

void Optimiser::unpack(const double* variables) {
  const int free = variables_.size() / 3;
  spline_.step = std::exp(variables[3 * free]);
  spline_.points = start_.opening(spline_.step);
  for (int k = 0; k < free + 2; ++k)
    spline_.points.emplace_back(variables + 3 * std::min(k, free - 1));
}

double Optimiser::cost(const double* variables, double* gradient) {
  const int size = variables_.size(), spans = size / 3 + 2;
  Eigen::Map<Eigen::VectorXd> slope(gradient, size);
  slope.setZero();
  if (!Eigen::VectorXd::Map(variables, size).allFinite()) return kInfinity;
  unpack(variables);
  by_point_.assign(spans + 3, Vec3::Zero());
  by_log_step_ = 0;
  const double total = dynamics() + clearance() + arrival();

  for (int k = 3; k < spans + 3; ++k)
    slope.segment<3>(3 * (std::min(k, spans) - 3)) += by_point_[k];
  // The first three points move with the step, to keep the start.
  const Vec3 lead = start_.velocity * spline_.step,
             bend = start_.acceleration * square(spline_.step);
  slope[size - 1] = by_log_step_ + lead.dot(by_point_[2] - by_point_[0]) +
                    bend.dot(2 * by_point_[0] - by_point_[1] + 2 * by_point_[2]) / 3;
  return total;
}

// The integral of the squared jerk, and any excess of speed, acceleration or jerk. The differences
// of the control points bound those curves.
double Optimiser::dynamics() {
  const Limits limits = around_.limits.aimed();
  const double step = spline_.step;
  const auto& q = spline_.points;
  double total = 0;
  // Adds the cost of difference / scale, where scale = step^order, and returns its gradient.
  const auto excess_of = [&](const Vec3& difference, int order, double scale,
                             double limit) -> Vec3 {
    if (difference.squaredNorm() <= square(limit * scale)) return Vec3::Zero();
    const double size = difference.norm() / scale,
                 slope = 2 * stiffness_ * kExcess * (size - limit);
    total += slope * (size - limit) / 2;
    by_log_step_ -= order * slope * size;
    return slope / scale * difference.normalized();
  };
  const auto excess = [&](const Vec3& difference, int order, double scale, double limit) -> Vec3 {
    if (!limits.per_axis) return excess_of(difference, order, scale, limit);
    Vec3 gradient = Vec3::Zero();
    for (int axis = 0; axis < 3; ++axis)
      gradient += excess_of(difference[axis] * Vec3::Unit(axis), order, scale, limit);
    return gradient;
  };
  const double roughness = kJerk / std::pow(step, 5);
  for (int k = 0; k < spline_.spans(); ++k) {
    const Vec3 first = q[k + 2] - q[k + 1], second = q[k + 3] - q[k + 2] - first;
    const Vec3 third = second - (first - q[k + 1] + q[k]);
    total += roughness * third.squaredNorm();
    by_log_step_ -= 5 * roughness * third.squaredNorm();
    const Vec3 a = excess(first, 1, step, limits.speed);
    const Vec3 b = excess(second, 2, square(step), limits.acceleration);
    const Vec3 c = excess(third, 3, step * square(step), limits.jerk()) + 2 * roughness * third;
    by_point_[k] -= c, by_point_[k + 1] += 3 * c + b - a;
    by_point_[k + 2] += a - 2 * b - 3 * c, by_point_[k + 3] += b + c;
  }
  return total;
}

// From walls, and from where teammates will be at the same moment, twice a span.
double Optimiser::clearance() {
  double total = 0;
  for (int sample = 1; sample < 2 * spline_.spans(); ++sample) {
    const int span = sample / 2;
    const auto weights = basis(sample % 2 / 2.);
    const double elapsed = sample * spline_.step / 2;
    Vec2 at = Vec2::Zero(), away;
    for (int k = 0; k < 4; ++k) at += weights[k] * spline_.points[span + k].head<2>();

    const double room = around_.field.clearance(at, &away);
    const auto [cost, slope] = crowding(room, around_.wall, stiffness_);
    Vec2 gradient = slope * away;
    total += cost;
    for (const Trajectory& other : around_.teammates) {
      const Motion<Vec3> theirs = other.path.at(around_.time + elapsed - other.start);
      const Vec2 offset = at - theirs.position.head<2>();
      if (offset.squaredNorm() >= square(around_.teammate.wanted)) continue;
      const auto [cost, slope] = crowding(offset.norm(), around_.teammate, stiffness_);
      total += cost;
      gradient += slope * offset.normalized();
      by_log_step_ -= slope * offset.normalized().dot(theirs.velocity.head<2>()) * elapsed;
    }
    for (int k = 0; k < 4; ++k) by_point_[span + k].head<2>() += weights[k] * gradient;
  }
  return total;
}

// Soon, and at the target.
double Optimiser::arrival() {
  const Vec3 miss = spline_.points.back() - target_;
  by_point_.back() += 2 * kEnd * miss;
  by_log_step_ += spline_.duration();
  return kEnd * miss.squaredNorm() + spline_.duration();
}

}  // namespace zlr
