//! Sockets, the handshake and the heartbeat.
