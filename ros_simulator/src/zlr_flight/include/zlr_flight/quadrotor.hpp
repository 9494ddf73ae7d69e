// A rigid quadrotor under an SO(3) controller (Lee, Leok and McClamroch), at RACER's constants.
#pragma once

#include "zlr_flight/trajectory.hpp"

namespace zlr {

// The gains that a position command carries.
inline const Vec3 kPositionGain(5.7, 5.7, 6.2), kVelocityGain(3.4, 3.4, 4.0);

class Quadrotor {
 public:
  static constexpr double kOdometryStep = 1. / 200;
  // One row for each odometry sample: position and velocity.
  using Odometry = Eigen::Matrix<double, Eigen::Dynamic, 6, Eigen::RowMajor>;

  Quadrotor(const Vec3& position, double yaw);  // hovering

  // Commands at 100 Hz, position control at 200 Hz, attitude control and dynamics at 1 kHz.
  Odometry follow(const Trajectory& trajectory, double from, double until);

  Vec3 position() const { return state_.segment<3>(kPosition); }
  Vec3 velocity() const { return state_.segment<3>(kVelocity); }
  Mat3 rotation() const { return Mat3(&state_[kRotation]); }
  Vec3 body_rates() const { return state_.segment<3>(kRates); }
  Eigen::Vector4d rotor_speeds() const { return state_.tail<4>(); }  // rpm: +x, -x, +y, -y

 private:
  using State = Eigen::Matrix<double, 22, 1>;
  enum { kPosition = 0, kVelocity = 3, kRotation = 6, kRates = 15 };

  Vec3 wanted_force(const Setpoint& command) const;
  Eigen::Vector4d wanted_speeds(const Vec3& force, const Mat3& attitude) const;
  static State rate_of(const State& state, const Eigen::Vector4d& wanted_speeds);
  void integrate(const Eigen::Vector4d& wanted_speeds);

  State state_;
};

}  // namespace zlr
