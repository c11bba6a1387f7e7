//! The C interface of `gridsched-kernel`. The header `include/gridsched.h` is generated from these
//! files, and opens with the contract on pointers that makes each `unsafe` function sound.

mod changes;
mod chunk;
mod coordinator;
mod dag;
mod dispatcher;
mod events;
mod handle;
mod memory;
mod named;
mod needs;
mod replica;
mod status;
