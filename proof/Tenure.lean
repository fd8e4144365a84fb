import Tenure.Kernel.Machine
