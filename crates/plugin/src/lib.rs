//! Solvers in shared libraries: the C [`abi`], the [`export!`] macro, and the loader.
//!
//! ```no_run
//! use logitlab_core::SolverFactory;
//!
//! let method = logitlab_plugin::load("target/release/libmy_solver.so")?;
//! println!("{}", method.info().summary);
//! # Ok::<(), logitlab_plugin::LoadError>(())
//! ```
//!
//! A loaded method behaves as a linked one, down to failure: no panic crosses the boundary, but
//! one that is caught on either side is raised again in the host, from the call into the solver.

pub mod abi;
mod boundary;
mod declaration;
#[doc(hidden)]
pub mod guest;
mod host;
mod view;

pub use boundary::panic_message;
pub use host::{LoadError, LoadedMethod, load, load_all, load_method};
