mod behaviour;
mod scenes;
mod screens;
