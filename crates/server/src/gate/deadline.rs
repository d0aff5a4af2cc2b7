//! The caller's deadline.

use std::time::{Duration, Instant};

use http::HeaderMap;

/// Our deadline comes this much early, since the timer of a tonic client would end the call as CANCELLED.
const HEAD_START: Duration = Duration::from_millis(3);

#[derive(Clone, Copy, Default)]
pub struct Deadline(pub Option<Instant>);

impl Deadline {
    pub fn of(headers: &HeaderMap, now: Instant) -> Self {
        let timeout = headers.get("grpc-timeout").and_then(|value| parse(value.to_str().ok()?));
        Self(timeout.and_then(|timeout| now.checked_add(timeout - HEAD_START.min(timeout / 4))))
    }
}

fn parse(timeout: &str) -> Option<Duration> {
    let (count, unit) = timeout.split_at_checked(timeout.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_read() {
        for text in ["1M", "60S", "60000m", "60000000u"] {
            assert_eq!(parse(text), Some(Duration::from_secs(60)), "{text}");
        }
        assert_eq!(parse("2H"), Some(Duration::from_secs(7200)));
        assert_eq!(parse("5n"), Some(Duration::from_nanos(5)));
        assert!(["", "S", "5", "-1S", "5x"].into_iter().all(|text| parse(text).is_none()));
    }
}
