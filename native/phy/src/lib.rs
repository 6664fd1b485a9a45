//! The IEEE 802.11p OFDM physical layer.
