//! Where a certificate may be used (IEEE 1609.2, 6.4).

use crate::Result;
use crate::octets::Octets;

/// Latitude and longitude, in tenths of a microdegree.
pub type Location = (i32, i32);

const UNITS_PER_DEGREE: f64 = 1e7;
const EARTH_RADIUS_M: f64 = 6_371_008.8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Region {
    Circle {
        centre: Location,
        radius_m: u16,
    },
    /// The north-west and south-east corners of each.
    Rectangles(Vec<(Location, Location)>),
    Polygon(Vec<Location>),
    /// The UN codes of the countries that it names, whole or in part.
    Identified(Vec<u16>),
    Unknown,
}

impl Region {
    /// None where the answer would take a map of the world's borders.
    pub fn contains(&self, lat_deg: f64, lon_deg: f64) -> Option<bool> {
        let here = (lat_deg, lon_deg);
        match self {
            Self::Circle { centre, radius_m } => {
                Some(distance_m(degrees(*centre), here) <= f64::from(*radius_m))
            }
            Self::Rectangles(corners) => Some(corners.iter().any(|&(north_west, south_east)| {
                let ((north, west), (south, east)) = (degrees(north_west), degrees(south_east));
                (south..=north).contains(&lat_deg)
                    && (lon_deg - west).rem_euclid(360.0) <= (east - west).rem_euclid(360.0)
            })),
            Self::Polygon(corners) => Some(encloses(corners, here)),
            Self::Identified(_) | Self::Unknown => None,
        }
    }
}

pub fn degrees((lat, lon): Location) -> (f64, f64) {
    (f64::from(lat) / UNITS_PER_DEGREE, f64::from(lon) / UNITS_PER_DEGREE)
}

fn distance_m(a: (f64, f64), b: (f64, f64)) -> f64 {
    let haversine = |angle_deg: f64| (angle_deg.to_radians() / 2.0).sin().powi(2);
    let across = a.0.to_radians().cos() * b.0.to_radians().cos() * haversine(a.1 - b.1);
    2.0 * EARTH_RADIUS_M * (haversine(a.0 - b.0) + across).sqrt().min(1.0).asin()
}

/// Counts the edges due east of a place. They are straight in latitude and longitude.
fn encloses(corners: &[Location], (lat, lon): (f64, f64)) -> bool {
    let Some(first) = corners.first().map(|&corner| degrees(corner).1) else {
        return false;
    };
    let east_of_first = |lon: f64| (lon - first + 180.0).rem_euclid(360.0) - 180.0;
    let crossings = corners.iter().zip(corners.iter().cycle().skip(1)).filter(|&(&a, &b)| {
        let ((a_lat, a_lon), (b_lat, b_lon)) = (degrees(a), degrees(b));
        let (a_lon, b_lon) = (east_of_first(a_lon), east_of_first(b_lon));
        (a_lat > lat) != (b_lat > lat)
            && east_of_first(lon) < a_lon + (b_lon - a_lon) * (lat - a_lat) / (b_lat - a_lat)
    });
    crossings.count() % 2 == 1
}

pub(crate) fn location(input: &mut Octets) -> Result<Location> {
    Ok((input.uint(4)? as i32, input.uint(4)? as i32))
}

pub(crate) fn region(input: &mut Octets) -> Result<Region> {
    Ok(match input.choice()? {
        0 => Region::Circle { centre: location(input)?, radius_m: input.uint(2)? as u16 },
        1 => Region::Rectangles(input.list(|input| Ok((location(input)?, location(input)?)))?),
        2 => Region::Polygon(input.list(location)?),
        3 => Region::Identified(input.list(country)?.into_iter().flatten().collect()),
        _ => input.skip_sized().map(|()| Region::Unknown)?,
    })
}

/// An `IdentifiedRegion`.
fn country(input: &mut Octets) -> Result<Option<u16>> {
    let form = input.choice()?;
    if form > 2 {
        return input.skip_sized().map(|()| None);
    }
    let country = input.uint(2)? as u16;
    match form {
        0 => {}
        1 => input.skip_list(|input| input.skip(1))?,
        _ => input.skip_list(|input| {
            input.skip(1)?;
            input.skip_list(|input| input.skip(2))
        })?,
    }
    Ok(Some(country))
}
