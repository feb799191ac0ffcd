// Apart from statistics.cpp because Boost.Math is slow to compile.

#include <boost/math/distributions/students_t.hpp>

#include "numeric/statistics.hpp"

namespace wattbridge {

double student_t_quantile(double level, double degrees_of_freedom) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDoubles> distribution(degrees_of_freedom);
  return boost::math::quantile(distribution, level);
}

}  // namespace wattbridge
