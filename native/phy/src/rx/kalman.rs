//! The gains of a Kalman filter for a value that drifts at a slowly changing rate.

/// The covariance of the errors in a value and in its rate. Time is counted in symbols.
pub struct Kalman {
    value_variance: f32,
    covariance: f32,
    rate_variance: f32,
}

impl Kalman {
    pub fn new(value_variance: f32, rate_variance: f32) -> Self {
        Self { value_variance, covariance: 0.0, rate_variance }
    }

    /// The variance of the value extrapolated by `symbols`.
    pub fn variance_after(&self, symbols: f32) -> f32 {
        self.value_variance + symbols * (2.0 * self.covariance + symbols * self.rate_variance)
    }

    /// Moves on by `symbols`, during which the value and the rate wander by these variances.
    pub fn predict(&mut self, symbols: f32, value_wander: f32, rate_wander: f32) {
        self.value_variance = self.variance_after(symbols) + value_wander;
        self.covariance += symbols * self.rate_variance;
        self.rate_variance += rate_wander;
    }

    /// The shares of a measured error, of this variance, to add to the value and to the rate.
    pub fn update(&mut self, variance: f32) -> (f32, f32) {
        let total = self.value_variance + variance;
        let gains = (self.value_variance / total, self.covariance / total);
        self.rate_variance -= gains.1 * self.covariance;
        self.value_variance = gains.0 * variance;
        self.covariance = gains.1 * variance;
        gains
    }
}
