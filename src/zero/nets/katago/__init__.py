"""KataGo's networks (Wu 2019): their files, their layers and their input."""
