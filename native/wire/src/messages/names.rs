//! What each message id is called.

pub const UNKNOWN: &str = "unknown";

/// `DSRCmsgID`. Ids up to 17 belong to the DER encoding of 2009, and 240 to 255 to test messages.
pub fn j2735(id: u16) -> &'static str {
    const FROM_18: [&str; 33] = [
        "MAP", "SPaT", "BSM", "CSR", "EVA", "ICA", "NMEA", "PDM", "PVD", "RSA", "RTCM", "SRM",
        "SSM", "TIM", "PSM", "RSM", "RWM", "PDC", "PDR", "TAM", "TUM", "TUMack", "CCM", "SDSM",
        "MSCM", "RGA", "PSM2", "TSPaT", "SCPR", "SCPS", "RUCCM", "RUCRM", "TLSM",
    ];
    match id {
        1..18 => "J2735-2009",
        240..=255 => "test",
        _ => FROM_18.get(usize::from(id).wrapping_sub(18)).unwrap_or(&UNKNOWN),
    }
}

/// `MessageId` of ETSI TS 102 894-2.
pub fn its(id: u16) -> &'static str {
    const FROM_1: [&str; 24] = [
        "DENM", "CAM", "POIM", "SPATEM", "MAPEM", "IVIM", "EV-RSR", "TISTPG", "SREM", "SSEM",
        "EVCSN", "SAEM", "RTCMEM", "CPM", "IMZM", "VAM", "DSM", "MIM", "MVM", "MCM", "PAM", "MCDM",
        "PMM", "PCM",
    ];
    FROM_1.get(usize::from(id).wrapping_sub(1)).unwrap_or(&UNKNOWN)
}
