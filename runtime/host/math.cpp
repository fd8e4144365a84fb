#include <cmath>

#include "runtime/host.h"

double tn_floor(double x) { return std::floor(x); }
double tn_ceil(double x) { return std::ceil(x); }
double tn_round(double x) { return std::round(x); }
double tn_rint(double x) { return std::rint(x); }
double tn_trunc(double x) { return std::trunc(x); }
double tn_fabs(double x) { return std::fabs(x); }
// In `double`, the C library misses whole roots such as that of 27.
double tn_cbrt(double x) { return static_cast<double>(std::cbrt(static_cast<long double>(x))); }
double tn_exp(double x) { return std::exp(x); }
double tn_exp2(double x) { return std::exp2(x); }
double tn_expm1(double x) { return std::expm1(x); }
double tn_log(double x) { return std::log(x); }
double tn_log1p(double x) { return std::log1p(x); }
double tn_log2(double x) { return std::log2(x); }
double tn_log10(double x) { return std::log10(x); }
double tn_sin(double x) { return std::sin(x); }
double tn_cos(double x) { return std::cos(x); }
double tn_tan(double x) { return std::tan(x); }
double tn_asin(double x) { return std::asin(x); }
double tn_acos(double x) { return std::acos(x); }
double tn_atan(double x) { return std::atan(x); }
double tn_sinh(double x) { return std::sinh(x); }
double tn_cosh(double x) { return std::cosh(x); }
double tn_tanh(double x) { return std::tanh(x); }
double tn_asinh(double x) { return std::asinh(x); }
double tn_acosh(double x) { return std::acosh(x); }
double tn_atanh(double x) { return std::atanh(x); }
double tn_pow(double x, double y) { return std::pow(x, y); }
double tn_atan2(double x, double y) { return std::atan2(x, y); }
double tn_hypot(double x, double y) { return std::hypot(x, y); }
double tn_copysign(double x, double y) { return std::copysign(x, y); }
double tn_fma(double x, double y, double z) { return std::fma(x, y, z); }
float tn_fmaf(float x, float y, float z) { return std::fma(x, y, z); }
