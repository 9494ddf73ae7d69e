#include "zlr_flight/quadrotor.hpp"

#include <Eigen/Geometry>

namespace zlr {
namespace {

constexpr double kMass = 0.98, kGravity = 9.81, kArm = 0.26, kDrag = 0.02124;
constexpr double kThrust = 8.98132e-9, kTorque = 1.1694e-10;  // per rpm squared
constexpr double kLeastRpm = 1200, kMostRpm = 35000, kRotorLag = 1. / 30;
constexpr double kStep = 1e-3;
constexpr int kStepsPerSample = 5, kSamplesPerCommand = 2;
const Vec3 kInertia(2.64e-3, 2.64e-3, 4.96e-3);
const Vec3 kAttitudeGain(1, 1, 1), kRateGain(0.07, 0.07, 0.1);

// The attitude whose z is along the force and whose x is nearest to the yaw.
Mat3 attitude_for(const Vec3& force, double yaw) {
  const Vec3 z = force.normalized();
  const Vec3 y = z.cross(Vec3(std::cos(yaw), std::sin(yaw), 0)).normalized();
  return (Mat3() << y.cross(z), y, z).finished();
}

Vec3 gyroscopic(const Vec3& rates) { return rates.cross(kInertia.cwiseProduct(rates)); }

}  // namespace

Quadrotor::Quadrotor(const Vec3& position, double yaw) : state_(State::Zero()) {
  state_.segment<3>(kPosition) = position;
  Mat3::Map(&state_[kRotation]) = attitude_for(Vec3::UnitZ(), yaw);
  state_.tail<4>().setConstant(std::sqrt(kMass * kGravity / (4 * kThrust)));
}

Quadrotor::Odometry Quadrotor::follow(const Trajectory& trajectory, double from, double until) {
  Odometry odometry(std::max(std::lround((until - from) / kOdometryStep), 0L), 6);
  for (int sample = 0; sample < odometry.rows(); ++sample) {
    const Setpoint command =
        trajectory.at(from + (sample - sample % kSamplesPerCommand) * kOdometryStep);
    const Vec3 force = wanted_force(command);
    const Mat3 attitude = attitude_for(force, command.yaw.position);
    for (int step = 0; step < kStepsPerSample; ++step) integrate(wanted_speeds(force, attitude));
    odometry.row(sample) = state_.head<6>();
  }
  return odometry;
}

Vec3 Quadrotor::wanted_force(const Setpoint& command) const {
  const Eigen::Array3d off = command.position - position(), slow = command.velocity - velocity();
  const Eigen::Array3d error = (off + slow + command.acceleration.array()).abs();
  const Eigen::Array3d boost = (error > 3).select(0, 0.2 * error);
  const Vec3 force = kPositionGain.array() * off + kVelocityGain.array() * slow +
                     kMass * (1 + boost) * command.acceleration.array();
  return force + kMass * kGravity * Vec3::UnitZ();
}

Eigen::Vector4d Quadrotor::wanted_speeds(const Vec3& force, const Mat3& attitude) const {
  const Mat3 actual = rotation(), off = attitude.transpose() * actual;
  const Vec3 error = Vec3(off(2, 1) - off(1, 2), off(0, 2) - off(2, 0), off(1, 0) - off(0, 1)) / 2;
  const Vec3 moment = gyroscopic(body_rates()) - kAttitudeGain.cwiseProduct(error) -
                      kRateGain.cwiseProduct(body_rates());
  const bool within_a_right_angle = off.trace() > 1;
  const double lift = within_a_right_angle ? force.dot(actual.col(2)) / (4 * kThrust) : 0;
  const double roll = moment.x() / (2 * kArm * kThrust), pitch = moment.y() / (2 * kArm * kThrust);
  const double yaw = moment.z() / (4 * kTorque);
  const Eigen::Array4d squares(lift - pitch + yaw, lift + pitch + yaw, lift + roll - yaw,
                               lift - roll - yaw);
  return squares.max(square(kLeastRpm)).min(square(kMostRpm)).sqrt();
}

Quadrotor::State Quadrotor::rate_of(const State& state, const Eigen::Vector4d& wanted_speeds) {
  const Vec3 velocity = state.segment<3>(kVelocity), rates = state.segment<3>(kRates);
  const Mat3 rotation(&state[kRotation]);
  const Eigen::Array4d s = state.tail<4>().array().square();
  const Vec3 force = kThrust * s.sum() * rotation.col(2) - kDrag * velocity.norm() * velocity;
  const Vec3 moment(kThrust * kArm * (s[2] - s[3]), kThrust * kArm * (s[1] - s[0]),
                    kTorque * (s[0] + s[1] - s[2] - s[3]));
  State rate;
  rate.segment<3>(kPosition) = velocity;
  rate.segment<3>(kVelocity) = force / kMass - kGravity * Vec3::UnitZ();
  for (int axis = 0; axis < 3; ++axis)
    rate.segment<3>(kRotation + 3 * axis) = rotation * rates.cross(Vec3::Unit(axis));
  rate.segment<3>(kRates) = (moment - gyroscopic(rates)).cwiseQuotient(kInertia);
  rate.tail<4>() = (wanted_speeds - state.tail<4>()) / kRotorLag;
  return rate;
}

// One step of the classic Runge-Kutta method.
void Quadrotor::integrate(const Eigen::Vector4d& wanted_speeds) {
  const State a = rate_of(state_, wanted_speeds);
  const State b = rate_of(state_ + kStep / 2 * a, wanted_speeds);
  const State c = rate_of(state_ + kStep / 2 * b, wanted_speeds);
  const State d = rate_of(state_ + kStep * c, wanted_speeds);
  state_ += kStep / 6 * (a + 2 * b + 2 * c + d);
  const Mat3 drifted = rotation();  // one Newton step takes it back to a rotation
  Mat3::Map(&state_[kRotation]) = 1.5 * drifted - 0.5 * drifted * drifted.transpose() * drifted;
  if (position().z() < 0 && velocity().z() < 0) state_[kPosition + 2] = state_[kVelocity + 2] = 0;
}

}  // namespace zlr
