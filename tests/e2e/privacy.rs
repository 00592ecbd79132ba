//! A published site holds no prompt, key, internal address or home folder.
