"""What the tester and the comparison both stand on: wires, faults, evidence and the machine."""
