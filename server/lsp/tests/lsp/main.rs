mod hovers;
mod positions;
