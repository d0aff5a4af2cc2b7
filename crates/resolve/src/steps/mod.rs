//! The steps of a [`Job`](crate::job::Job). Each answers what it can and returns the other cells.

mod engine;
mod index;
mod links;
mod pairs;
mod screen;
mod sheet;
