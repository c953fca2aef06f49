(* Every test accepts a true certificate, so none of the soundness theorems holds vacuously. *)

From Coq Require Import List QArith Qreals Reals.
From Certsep Require Import Statements Kernel Claims.
Import ListNotations.
Open Scope Q_scope.

Definition corner := [(Positive, [1; 1]); (Negative, [1; 1.5]); (Negative, [1.5; 1])].
Definition opposite := [(Positive, [3; 4]); (Negative, [-3; -4])].
Definition line := [(Negative, [-1]); (Positive, [0]); (Negative, [1])].
Definition three_classes := [(0%nat, [-1]); (1%nat, [0]); (2%nat, [1])].
Definition folding : list layer := [(ReLU, [([1], 0); ([-1], 0)])].

(** * The kernel *)

Definition up : row := [[]; [1]].
Definition down : row := [[]; [-1]].
Definition a_direction := direction_sound [up] [[[]; [0]]] up eq_refl.
Definition a_lower_bound := lower_sound L2 1 [up] up 1 eq_refl.
Definition an_upper_bound := upper_sound L2 1 [up] [1] 1 eq_refl.
Definition an_overlap := overlap_sound [up; down] [1; 1] eq_refl.
Definition a_balance := balance_sound [up; down] [1; 1] eq_refl.

(** * The claims *)

Example corner_in_norm_1 : maximum_squared_is (margin L1 AnyPlane (points [] corner)) (1 # 16).
Proof. now apply margin_sound with (w := [-4; -4]) (b := 9) (weights := [2; 1; 1]). Qed.

Example corner_in_norm_2 : maximum_squared_is (margin L2 AnyPlane (points [] corner)) (1 # 32).
Proof. now apply margin_sound with (w := [-4; -4]) (b := 9) (weights := [2; 1; 1]). Qed.

Example corner_in_norm_inf : maximum_squared_is (margin Linf AnyPlane (points [] corner)) (1 # 64).
Proof. now apply margin_sound with (w := [-4; -4]) (b := 9) (weights := [2; 1; 1]). Qed.

Example opposite_in_norm_1 : maximum_squared_is (margin L1 ThroughOrigin (points [] opposite)) 49.
Proof. now apply margin_sound with (w := [1; 1]) (b := 0) (weights := [1; 0]). Qed.

Example opposite_in_norm_2 : maximum_squared_is (margin L2 ThroughOrigin (points [] opposite)) 25.
Proof. now apply margin_sound with (w := [3; 4]) (b := 0) (weights := [1; 0]). Qed.

Example opposite_in_norm_inf :
  maximum_squared_is (margin Linf ThroughOrigin (points [] opposite)) 16.
Proof. now apply margin_sound with (w := [0; 1]) (b := 0) (weights := [1; 0]). Qed.

Example corner_through_the_origin : ~ separable ThroughOrigin (points [] corner).
Proof. now apply inseparable_sound with (weights := [5; 2; 2]). Qed.

Example line_as_it_is : ~ separable AnyPlane (points [] line).
Proof. now apply inseparable_sound with (weights := [1; 2; 1]). Qed.

Example line_folded : maximum_squared_is (margin L2 AnyPlane (points folding line)) (1 # 8).
Proof. now apply margin_sound with (w := [-2; -2]) (b := 1) (weights := [1; 2; 1]). Qed.

Example quasi_complete : exactly_separated AnyPlane
  (points [] [(Positive, [1])]) (points [] [(Positive, [0]); (Negative, [0])]).
Proof. now apply separated_sound with (w := [1]) (b := 0) (weights := [1; 1]). Qed.

Example three_in_a_row :
  maximum_squared_is (joint_margin 3 AnyPlane (points [] three_classes)) (1 # 16).
Proof.
  now apply joint_margin_sound
    with (W := [[-2]; [0]; [2]]) (b := [0; 1; 0]) (weights := [1; 0; 1; 1; 0; 1]).
Qed.

Example three_through_the_origin : ~ jointly_separable 3 ThroughOrigin (points [] three_classes).
Proof. now apply jointly_inseparable_sound with (weights := [0; 0; 1; 0; 0; 0]). Qed.
