# Why one object got its score. With the model and the object's points, this computes it again.
uint32 segment_id
string class_name    # the label
float32 probability
# reliable, noisy or no_signal; if not explained: over_budget, filtered, too_few_points, other_model
string verdict
uint32 samples       # 0 if not explained; the fields below are then empty

string method
string score         # log_odds, logit, log_probability or probability
string target        # the class whose score is explained
uint32 clusters
uint32 seed
string options       # JSON object: every other explanation setting

float32[] weights          # one per cluster: what its presence adds to the score
float32[] standard_errors  # 0 where exact, infinite where not known
float32 intercept
float32 r2                 # on held-out samples; NaN where there is none
float64[] centres          # x, y, z per cluster, in the header's frame
string details             # JSON object: figures particular to the method
