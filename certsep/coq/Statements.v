(* What certsep's certificates claim, and what the papers' theorems say. There are no proofs here.
   R is the real numbers, Q the rationals, and Q2R the inclusion of the one in the other. *)

From Coq Require Import Bool List QArith Qreals Reals.
Import ListNotations.
Open Scope R_scope.

(** * Vectors. A list stands for itself followed by zeros, so no dimension need be named. *)

Definition vector := list R.
Definition reals : list Q -> vector := map Q2R.

Fixpoint dot (x w : vector) : R :=
  match x, w with u :: x, v :: w => u * v + dot x w | _, _ => 0 end.
Infix "·" := dot (at level 35).

Inductive norm := L1 | L2 | Linf.
Definition dual p := match p with L1 => Linf | L2 => L2 | Linf => L1 end.
Definition size p (x : vector) : R :=
  match p with
  | L1 => fold_right Rplus 0 (map Rabs x)
  | L2 => sqrt (x · x)
  | Linf => fold_right Rmax 0 (map Rabs x)
  end.

(** * Data. Labelled rational points pass through a network, which may have no layers. *)

Inductive activation := ReLU | Linear | Leaky (slope : Q).
Definition activate f (t : R) : R :=
  match f with ReLU => Rmax t 0 | Linear => t | Leaky a => Rmax t 0 + Q2R a * Rmin t 0 end.

Definition layer := (activation * list (list Q * Q))%type.  (* each neuron's weights and bias *)
Fixpoint forward (network : list layer) (x : vector) : vector :=
  match network with
  | [] => x
  | (f, neurons) :: rest =>
      forward rest (map (fun '(w, b) => activate f (x · reals w + Q2R b)) neurons)
  end.

Definition points {label} network (data : list (label * list Q)) : list (label * vector) :=
  map (fun '(y, x) => (y, forward network (reals x))) data.

(** * Two classes, and the real plane x·w + b = 0 *)

Inductive side := Negative | Positive.
Definition sign s := match s with Negative => -1 | Positive => 1 end.
Definition score w b s x := sign s * (x · w + b).

Inductive planes := AnyPlane | ThroughOrigin.
Definition allowed kind (b : R) := match kind with AnyPlane => True | ThroughOrigin => b = 0 end.

Definition separable kind P :=
  exists w b, allowed kind b /\ forall s x, In (s, x) P -> 0 < score w b s x.

(* Some plane separates P and keeps the distance γ, in the norm p, from every point.
   That distance is the score over the dual norm of w. *)
Definition margin p kind P γ :=
  exists w b, allowed kind b /\ forall s x, In (s, x) P ->
    0 < score w b s x /\ γ * size (dual p) w <= score w b s x.

(* The property holds of √low, and of nothing above √high. *)
Definition maximum_squared_between (holds : R -> Prop) (low high : Q) :=
  holds (sqrt (Q2R low)) /\ forall γ, holds γ -> γ <= sqrt (Q2R high).
Definition maximum_squared_is holds value := maximum_squared_between holds value value.

(** * Logistic regression. One plane predicts all of S perfectly and passes through the others,
      and every plane with no point on its wrong side passes through the others. *)

Definition exactly_separated kind S others :=
  let through w b := forall s x, In (s, x) others -> score w b s x = 0 in
  (exists w b, allowed kind b /\ (forall s x, In (s, x) S -> 0 < score w b s x) /\ through w b) /\
  forall w b, allowed kind b ->
    (forall s x, In (s, x) (S ++ others) -> 0 <= score w b s x) -> through w b.

(** * The classes 0 to K - 1, by one argmax layer with a row of W and an entry of b for each *)

(* How far the score of class y is ahead of that of class k. *)
Definition lead (W : list vector) (b : vector) y k x :=
  (x · nth y W [] + nth y b 0) - (x · nth k W [] + nth k b 0).

Definition jointly_separable K kind P :=
  exists W b, Forall (allowed kind) b /\ forall y x k, In (y, x) P -> (k < K)%nat -> k <> y ->
    0 < lead W b y k x.

(* Every lead is positive, and at least γ times √2 times the Frobenius norm of W. *)
Definition joint_margin K kind P γ :=
  exists W b, Forall (allowed kind) b /\ forall y x k, In (y, x) P -> (k < K)%nat -> k <> y ->
    0 < lead W b y k x /\ γ * (sqrt 2 * size L2 (concat W)) <= lead W b y k x.

(** * Ghosal, Mahankali and Sun, arXiv 2205.11716v1. The radius R is r here. *)

Definition neuron := (vector * R)%type.
Definition at_point (h : neuron) x := x · fst h + snd h.
Definition Φ (H : list neuron) x : vector := map (fun h => Rmax (at_point h x) 0) H.
Definition image H (P : list (side * vector)) := map (fun '(s, x) => (s, Φ H x)) P.
Definition in_ball r (P : list (side * vector)) := forall s x, In (s, x) P -> size L2 x <= r.

(* Both classes occur, they are at least δ apart, and the longest points come first. *)
Definition sorted_and_apart δ (P : list (side * vector)) :=
  (forall s, exists x, In (s, x) P) /\
  (forall x z, In (Positive, x) P -> In (Negative, z) P -> δ * δ <= x · x - 2 * x · z + z · z) /\
  ForallOrdPairs (fun first later => size L2 (snd later) <= size L2 (snd first)) P.

(* Neuron i is at least γ at point i, and at most -γ at each later point of the other class.
   If there is no such point, it has the property [alone]. *)
Fixpoint events γ (alone : neuron -> Prop) (P : list (side * vector)) H : Prop :=
  match P, H with
  | [], [] => True
  | (s, x) :: P, h :: H =>
      γ <= at_point h x /\ (forall t z, In (t, z) P -> t <> s -> at_point h z <= - γ) /\
      ((forall t z, In (t, z) P -> t = s) -> alone h) /\ events γ alone P H
  | _, _ => False
  end.
Definition off_somewhere r h := exists z, size L2 z <= r /\ at_point h z <= 0.

(* The paper asks for |w| = 1 and [off_somewhere]. This admits more neurons, ours among them. *)
Definition algorithm_1 γ r P H :=
  events γ (fun h => off_somewhere r h \/ snd h <= r) P H /\
  forall h, In h H -> size L2 (fst h) <= 1.

Fixpoint algorithm_2 γ (P : list (side * vector)) (H : list neuron) : vector :=
  match P, H with
  | (s, x) :: P, _ :: H => let a := algorithm_2 γ P H in sign s * (1 + Rabs (Φ H x · a)) / γ :: a
  | _, _ => []
  end.

Definition M r γ N := sqrt (4 * r * (r + γ) / (INR N * ((1 + 2 * r / γ) ^ (2 * N) - 1))).

Definition Theorem_2_3 := forall γ r P H, 0 < γ -> 0 < r -> in_ball r P -> algorithm_1 γ r P H ->
  let a := algorithm_2 γ P H in let N := length P in let bound := sqrt (INR N) * M r γ N in
  (forall s x, In (s, x) P -> 1 <= sign s * (Φ H x · a)) /\ bound * size L2 a <= 1 /\
  margin L2 ThroughOrigin (image H P) bound.

(* certsep's neurons meet those conditions for every γ up to δ²/4r. *)
Definition closed_form δ r x : neuron := (map (fun u => u / r) x, (δ * δ / 4 - x · x) / r).
Definition Closed_form := forall γ δ r P,
  0 < r -> in_ball r P -> sorted_and_apart δ P -> γ <= δ * δ / (4 * r) ->
  algorithm_1 γ r P (map (fun '(_, x) => closed_form δ r x) P).

(* Claim A.6, for a layer with one neuron a point. It asks nothing of |w|, and is false:
   what is proved is its negation. *)
Definition Claim_A_6 := forall d δ r P H, let γ := δ * δ / (8 * r * INR d) in
  0 < δ -> 0 < r -> (forall s x, In (s, x) P -> length x = d) ->
  (forall h, In h H -> length (fst h) = d) ->
  in_ball r P -> sorted_and_apart δ P -> events γ (off_somewhere r) P H ->
  margin L2 AnyPlane (image H P) (M r γ (length P)).

(** * Min and Chung. Interval l runs from b l to b (l + 1), and Y l j is its target for output j. *)

Fixpoint Σ k (f : nat -> R) := match k with O => 0 | S n => Σ n f + f k end.  (* from 1 to k *)
Definition ρ t := 1 / (1 + exp (- t)).
Definition step (Y : nat -> nat -> R) j l := Y l j - Y (l - 1)%nat j.
Definition output c a k b Y x j := Σ k (fun l => step Y j l * ρ (c * (x · a - b l))).

(* The k intervals are in order, and the projection of x is more than δ inside the i-th. *)
Definition inside δ a k (b : nat -> R) i x :=
  0 < δ /\ (forall l, (1 <= l <= k)%nat -> b l < b (S l)) /\
  (1 <= i <= k)%nat /\ b i + δ < x · a < b (S i) - δ.

(* Equation (4), with the natural logarithm; any greater scale serves too. *)
Definition Theorem_2_1 := forall δ a k b i x m Y ε c,
  let column j := sqrt (Σ k (fun l => step Y j l ^ 2)) in
  let longest := fold_right Rmax 0 (map column (seq 1 m)) in
  inside δ a k b i x -> (forall j, Y O j = 0) -> 0 < ε ->
  ln (sqrt (INR k) * longest / ε) / δ <= c ->
  forall j, (1 <= j <= m)%nat -> Rabs (output c a k b Y x j - Y i j) <= ε.

(* certsep's scale: with one-hot targets, the output of the right class alone exceeds 1/2. *)
Definition one_hot (class : nat -> nat) l j := if ((0 <? l) && (class l =? j))%nat then 1 else 0.
Definition One_hot_scale := forall δ a k b i x class c, inside δ a k b i x -> ln 3 / δ <= c ->
  let g := output c a k b (one_hot class) x in
  1 / 2 < g (class i) /\ forall j, j <> class i -> g j < 1 / 2.
