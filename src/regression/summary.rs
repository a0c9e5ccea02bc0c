//! The summary table, laid out as R's `summary.lm`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Formatter};

use num_traits::Float;

use super::statistics::{Statistics, Undetermined};
use crate::scalar::{Real, convert};

/// Significant digits, unless the format gives a precision.
const DIGITS: usize = 4;
/// Each mark, and the p value that earns it.
const STARS: [(&str, f64); 4] = [("***", 0.001), ("**", 0.01), ("*", 0.05), (".", 0.1)];

/// `value` to `digits` significant digits, in plain notation where that is short.
fn significant<T: Real>(value: T, digits: usize) -> String {
    let value: f64 = convert(value);
    match Float::floor(Float::log10(value.abs())) {
        _ if value.is_nan() => "NA".into(),
        _ if value == 0.0 || value.is_infinite() => format!("{value}"),
        power @ -4.0..6.0 => format!("{value:.*}", (digits as f64 - 1.0 - power).max(0.0) as usize),
        _ => format!("{value:.*e}", digits.saturating_sub(1)),
    }
}

fn p_value<T: Real>(p: T) -> String {
    if convert::<T, f64>(p) < 2e-16 { "<2e-16".into() } else { significant(p, 3) }
}

/// A count of degrees of freedom, which only a ridge makes fractional.
fn degrees(count: f64) -> String {
    format!("{}", Float::round(count * 100.0) / 100.0)
}

impl<T: Real> Statistics<T> {
    fn mark(&self, j: usize) -> &'static str {
        match self.undetermined(j) {
            Some(Undetermined::DependentColumn) => "(dependent column)",
            Some(Undetermined::NoDegreesOfFreedom) => "(no degrees of freedom)",
            Some(Undetermined::Constrained) => "(constrained)",
            Some(Undetermined::ExactFit) => "(exact fit)",
            Some(Undetermined::IllConditioned) => "(ill-conditioned)",
            None => STARS
                .iter()
                .find(|star| convert::<T, f64>(self.p_values()[j]) < star.1)
                .map_or("", |star| star.0),
        }
    }

    fn write_coefficients(&self, f: &mut Formatter<'_>, digits: usize) -> fmt::Result {
        let row = |(j, name): (usize, &String)| {
            let [x, error, t] = [self.coefficients(), self.std_errors(), self.t_values()]
                .map(|column| significant(column[j], digits));
            ([name.clone(), x, error, t, p_value(self.p_values()[j])], self.mark(j))
        };
        let header = (["", "Estimate", "Std. Error", "t value", "Pr(>|t|)"].map(String::from), "");
        let table: Vec<_> =
            [header].into_iter().chain(self.names.iter().enumerate().map(row)).collect();
        let width = |column: usize| {
            table.iter().map(|row| row.0[column].chars().count()).max().unwrap_or(0)
        };
        let widths: [usize; 5] = core::array::from_fn(width);
        for (cells, mark) in &table {
            write!(f, "{:<1$}", cells[0], widths[0])?;
            cells
                .iter()
                .zip(widths)
                .skip(1)
                .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
            writeln!(f, "{}{mark}", if mark.is_empty() { "" } else { " " })?;
        }
        Ok(())
    }
}

impl<T: Real> fmt::Display for Statistics<T> {
    /// A precision, as in `{:.6}`, sets the significant digits.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(DIGITS);
        let number = |value: T| significant(value, digits);
        let residual_degrees = degrees(convert(self.degrees_of_freedom()));
        writeln!(f, "Coefficients:")?;
        self.write_coefficients(f, digits)?;
        writeln!(f, "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1\n")?;
        writeln!(
            f,
            "Residual standard error: {} on {residual_degrees} degrees of freedom",
            number(self.residual_std_dev())
        )?;
        let centring = if self.has_constant { "" } else { " (uncentred)" };
        writeln!(
            f,
            "Multiple R-squared{centring}: {},  Adjusted R-squared: {}",
            number(self.r_squared()),
            number(self.adjusted_r_squared())
        )?;
        let (statistic, p) = (number(self.f_statistic()), p_value(self.f_p_value()));
        write!(
            f,
            "F-statistic: {statistic} on {} and {residual_degrees} DF,  p-value: {p}",
            degrees(self.model_degrees)
        )
    }
}

impl<T: Real> fmt::Debug for Statistics<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Lets a type stand in for the statistics in one of its fields, and print as they do.
macro_rules! extends {
    ($type:ty, $field:ident: $target:ty) => {
        impl<'a, T: Real> core::ops::Deref for $type {
            type Target = $target;

            fn deref(&self) -> &$target {
                &self.$field
            }
        }

        impl<'a, T: Real> core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(&self.$field, f)
            }
        }

        impl<'a, T: Real> core::fmt::Debug for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Debug::fmt(&self.$field, f)
            }
        }

        impl<'a, T: Real> $type {
            /// Names the coefficients in the summary.
            ///
            /// # Errors
            /// If there is not one name for each.
            pub fn with_names(
                self,
                names: impl IntoIterator<Item: AsRef<str>>,
            ) -> $crate::Result<Self> {
                Ok(Self { $field: self.$field.with_names(names)?, ..self })
            }
        }
    };
}
pub(super) use extends;
