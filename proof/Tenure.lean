import Tenure.Audit
import Tenure.Witnesses
