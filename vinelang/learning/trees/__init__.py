"""Decision trees and their ensembles, all grown by one kernel."""
