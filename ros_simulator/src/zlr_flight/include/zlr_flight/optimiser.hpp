// Turns a seed into a smooth B-spline, moving its control points and its knot step together.
#pragma once

#include "zlr_flight/search.hpp"

namespace zlr {

class Optimiser {
 public:
  // The spline starts exactly in `start` and ends at rest, drawn to the seed's end at `height`.
  Optimiser(const Surroundings& around, const Motion<Vec3>& start, const Seed& seed, double height);

  // A safe spline within the limits, if L-BFGS finds one in its budget of evaluations.
  std::optional<Spline<Vec3>> solve();

  // The variables: the control points from the fourth to the first of the three that are the end,
  // and then the logarithm of the step.
  const Eigen::VectorXd& variables() const { return variables_; }
  double cost(const double* variables, double* gradient);

 private:
  void unpack(const double* variables);
  double dynamics(), clearance(), arrival();

  const Surroundings& around_;
  Motion<Vec3> start_;
  Vec3 target_;
  Eigen::VectorXd variables_;
  double stiffness_ = 1;  // of the limits and the margins; raised while the result breaks them

  Spline<Vec3> spline_;
  std::vector<Vec3> by_point_;  // the cost's gradient
  double by_log_step_ = 0;
};

}  // namespace zlr
