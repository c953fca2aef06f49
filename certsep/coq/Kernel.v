(* The tests of a direction and of weights, which compute in Q, and their soundness over R. *)

From Coq Require Import Bool List QArith Qreals Reals Lia Lra.
From Certsep Require Import Statements.
Import ListNotations.
Open Scope R_scope.

(** * Hölder's inequality. Each norm joins two lengths in its own way. *)

Definition join p a b :=
  match p with L1 => a + b | L2 => sqrt (a * a + b * b) | Linf => Rmax a b end.

Lemma dot_square x : 0 <= x · x.
Proof. induction x; simpl; nra. Qed.

Lemma dot_nil x : x · [] = 0.
Proof. now destruct x. Qed.

Lemma size_nil p : size p [] = 0.
Proof. destruct p; simpl; auto using sqrt_0. Qed.

Lemma size_square x : size L2 x * size L2 x = x · x.
Proof. apply sqrt_sqrt, dot_square. Qed.

Lemma abs_square u : Rabs u * Rabs u = u * u.
Proof. symmetry. apply Rsqr_abs. Qed.

Lemma size_cons p u x : size p (u :: x) = join p (Rabs u) (size p x).
Proof. destruct p; try reflexivity. unfold join. now rewrite size_square, abs_square. Qed.

Lemma size_nonneg p x : 0 <= size p x.
Proof.
  induction x as [|u x IH]; [rewrite size_nil; lra|]. rewrite size_cons. pose (Rabs_pos u).
  destruct p; unfold join; [lra|apply sqrt_pos|now apply Rmax_case].
Qed.

Lemma size_app p x y : size p (x ++ y) = join p (size p x) (size p y).
Proof.
  destruct p; unfold join.
  - induction x; simpl in *; lra.
  - rewrite !size_square. simpl. f_equal. induction x; simpl; lra.
  - induction x; simpl in *; [now rewrite Rmax_right by apply (size_nonneg Linf)|].
    now rewrite IHx, Rmax_assoc.
Qed.

Lemma holder_two p a b c d : 0 <= a -> 0 <= b -> 0 <= c -> 0 <= d ->
  a * c + b * d <= join p a b * join (dual p) c d.
Proof.
  intros. destruct p; simpl; [|apply sqrt_cauchy|].
  - pose (Rmax_l c d). pose (Rmax_r c d). nra.
  - pose (Rmax_l a b). pose (Rmax_r a b). nra.
Qed.

Lemma holder p x : forall w, Rabs (x · w) <= size p x * size (dual p) w.
Proof.
  induction x as [|u x IH]; intros [|v w]; simpl dot;
    try (rewrite Rabs_R0; apply Rmult_le_pos; apply size_nonneg).
  rewrite !size_cons. eapply Rle_trans; [|apply holder_two; auto using Rabs_pos, size_nonneg].
  eapply Rle_trans; [apply Rabs_triang|]. rewrite Rabs_mult. specialize (IH w). lra.
Qed.

(** * Rational arithmetic *)

(* x w + a, over the least common denominator; Q's own sum would multiply the denominators. *)
Definition muladd (x w a : Q) : Q :=
  let '(_, (u, v)) := Pos.ggcd (Qden x * Qden w) (Qden a) in
  (Zpos v * Qnum x * Qnum w + Zpos u * Qnum a)%Z # (u * Qden a).

Lemma muladd_real x w a : Q2R (muladd x w a) = Q2R x * Q2R w + Q2R a.
Proof.
  rewrite <- Q2R_mult, <- Q2R_plus. apply Qeq_eqR. unfold muladd.
  pose proof (Pos.ggcd_correct_divisors (Qden x * Qden w) (Qden a)) as G.
  destruct (Pos.ggcd _ _) as [g [u v]], G as [U V]. unfold Qeq, Qplus, Qmult. cbn [Qnum Qden].
  rewrite U, V, !Pos2Z.inj_mul. ring.
Qed.

Lemma integer_real n : Q2R (n # 1) = IZR n.
Proof. unfold Q2R. simpl. field. Qed.

Definition less a b := negb (Qle_bool b a).
Definition qmax a b := if Qle_bool a b then b else a.
Definition qmin a b := if Qle_bool a b then a else b.
Definition qabs a := qmax a (- a).
Definition is_zero a := Qeq_bool a 0.

Lemma le_real a b : Qle_bool a b = true -> Q2R a <= Q2R b.
Proof. intros H. now apply Qle_Rle, Qle_bool_iff. Qed.

Lemma less_real a b : less a b = true -> Q2R a < Q2R b.
Proof.
  intros H. apply Qlt_Rlt, Qnot_le_lt. rewrite <- Qle_bool_iff. unfold less in H.
  now destruct (Qle_bool b a).
Qed.

Lemma positive_real a : less 0 a = true -> 0 < Q2R a.
Proof. intros H%less_real. now rewrite integer_real in H. Qed.

Lemma zero_real a : is_zero a = true -> Q2R a = 0.
Proof. intros H%Qeq_bool_iff%Qeq_eqR. now rewrite integer_real in H. Qed.

Lemma compare_real a b : if Qle_bool a b then Q2R a <= Q2R b else Q2R b <= Q2R a.
Proof.
  pose proof (less_real b a) as L. pose proof (le_real a b). unfold less in L.
  destruct (Qle_bool a b); auto using Rlt_le.
Qed.

Lemma max_real a b : Q2R (qmax a b) = Rmax (Q2R a) (Q2R b).
Proof.
  pose proof (compare_real a b). unfold qmax.
  destruct (Qle_bool a b); [now rewrite Rmax_right|now rewrite Rmax_left].
Qed.

Lemma min_real a b : Q2R (qmin a b) = Rmin (Q2R a) (Q2R b).
Proof.
  pose proof (compare_real a b). unfold qmin.
  destruct (Qle_bool a b); [now rewrite Rmin_left|now rewrite Rmin_right].
Qed.

Lemma abs_real a : Q2R (qabs a) = Rabs (Q2R a).
Proof.
  unfold qabs. rewrite max_real, Q2R_opp. unfold Rmax, Rabs. destruct Rle_dec, Rcase_abs; lra.
Qed.

Fixpoint qdot (x w : list Q) (a : Q) : Q :=
  match x, w with u :: x, v :: w => qdot x w (muladd u v a) | _, _ => a end.

Lemma qdot_real x : forall w a, Q2R (qdot x w a) = reals x · reals w + Q2R a.
Proof. induction x; intros [|v w] c; simpl; rewrite ?IHx, ?muladd_real; ring. Qed.

(* c x + g *)
Fixpoint axpy (c : Q) (x g : list Q) : list Q :=
  match x with [] => g | u :: x => muladd u c (hd 0%Q g) :: axpy c x (tl g) end.

Lemma axpy_real c x : forall g w, reals (axpy c x g) · w = Q2R c * reals x · w + reals g · w.
Proof.
  induction x; intros g w; [simpl; ring|].
  destruct g, w; simpl; rewrite ?IHx, ?muladd_real, ?integer_real; simpl; ring.
Qed.

Definition qsum := fold_right (muladd 1) 0%Q.
Definition square (a : Q) := (a * a)%Q.
Definition squared_size p (x : list Q) : Q :=
  match p with
  | L1 => square (qsum (map qabs x))
  | L2 => qdot x x 0
  | Linf => square (fold_right qmax 0%Q (map qabs x))
  end.

Lemma squared_size_real p x : Q2R (squared_size p x) = size p (reals x) * size p (reals x).
Proof.
  destruct p; unfold squared_size, square.
  2: rewrite size_square, qdot_real, integer_real; ring.
  all: rewrite Q2R_mult; assert (E : forall a b, a = b -> a * a = b * b) by congruence; apply E.
  all: induction x; simpl in *; rewrite ?muladd_real, ?max_real, ?abs_real, ?IHx, ?integer_real.
  all: reflexivity || ring.
Qed.

(** * Systems. A row and a direction are lists of blocks. The first block holds the intercepts,
      which are free, and a norm measures the others. *)

Definition row := list (list Q).

Fixpoint value (a : row) (D : list vector) : R :=
  match a, D with x :: a, w :: D => reals x · w + value a D | _, _ => 0 end.
Fixpoint qvalue (a D : row) : Q :=
  match a, D with x :: a, w :: D => qdot x w (qvalue a D) | _, _ => 0%Q end.
Fixpoint add_row (c : Q) (a g : row) : row :=
  match a with [] => g | x :: a => axpy c x (hd [] g) :: add_row c a (tl g) end.

Definition every (rows : list row) D (F : R -> Prop) := forall a, In a rows -> F (value a D).

Lemma qvalue_real a : forall D, Q2R (qvalue a D) = value a (map reals D).
Proof. induction a; intros [|w D]; simpl; now rewrite ?qdot_real, ?IHa, ?integer_real. Qed.

Lemma add_row_real c a : forall g D, value (add_row c a g) D = Q2R c * value a D + value g D.
Proof.
  induction a; intros g D; [simpl; ring|].
  destruct g, D; simpl; rewrite ?IHa, ?axpy_real; simpl; ring.
Qed.

Lemma holder_blocks p a :
  forall D, value a D <= size p (reals (concat a)) * size (dual p) (concat D).
Proof.
  induction a as [|x a IH]; intros [|w D]; simpl value; try (apply Rmult_le_pos; apply size_nonneg).
  simpl concat. unfold reals at 2. rewrite map_app, !size_app. fold reals.
  eapply Rle_trans; [|apply holder_two; apply size_nonneg].
  apply Rplus_le_compat; [eapply Rle_trans; [apply Rle_abs|apply holder]|apply IH].
Qed.

Lemma zero_dot x : forallb is_zero x = true -> forall w, reals x · w = 0.
Proof.
  induction x as [|u x IH]; intros H [|v w]; auto. apply andb_prop in H as [U%zero_real X].
  simpl. rewrite U, IH by exact X. ring.
Qed.

Lemma zero_value a : forallb (forallb is_zero) a = true -> forall D, value a D = 0.
Proof.
  induction a as [|x a IH]; intros H [|w D]; auto. apply andb_prop in H as [X A].
  simpl. rewrite zero_dot, IH by assumption. ring.
Qed.

(** * A direction *)

Definition direction_test (positive zero : list row) D :=
  forallb (fun a => less 0 (qvalue a D)) positive && forallb (fun a => is_zero (qvalue a D)) zero.

Theorem direction_sound positive zero D : direction_test positive zero D = true ->
  every positive (map reals D) (Rlt 0) /\ every zero (map reals D) (fun v => v = 0).
Proof.
  intros [P Z]%andb_prop. rewrite forallb_forall in P, Z.
  split; intros a A; rewrite <- qvalue_real; auto using positive_real, zero_real.
Qed.

(* Every row scores above 0, and at least γ √f times the direction's length. *)
Definition keeps p (f : Q) rows D γ :=
  every rows D (fun v => 0 < v /\ γ * (sqrt (Q2R f) * size (dual p) (concat (tl D))) <= v).

Definition lower_test p (f : Q) (rows : list row) D (low : Q) :=
  let scores := map (fun a => qvalue a D) rows in
  let least := fold_right qmin (hd 0%Q scores) scores in
  less 0 low && less 0 f && less 0 least &&
  Qle_bool (low * (f * squared_size (dual p) (concat (tl D)))) (square least).

Lemma least_real first scores v : In v scores -> Q2R (fold_right qmin first scores) <= Q2R v.
Proof.
  induction scores; simpl; [easy|]. rewrite min_real. intros [->|V]; [apply Rmin_l|].
  eapply Rle_trans; [apply Rmin_r|auto].
Qed.

Theorem lower_sound p f rows D low :
  lower_test p f rows D low = true -> keeps p f rows (map reals D) (sqrt (Q2R low)).
Proof.
  unfold lower_test. set (least := fold_right _ _ _).
  rewrite !andb_true_iff. intros [[[L%positive_real F%positive_real] P%positive_real] H%le_real].
  intros a A. assert (V : Q2R least <= value a (map reals D)).
  { rewrite <- qvalue_real. now apply least_real, (in_map (fun a => qvalue a D)). }
  split; [lra|]. eapply Rle_trans; [|exact V].
  replace (concat (tl (map reals D))) with (reals (concat (tl D)))
    by (destruct D; [reflexivity|apply concat_map]).
  unfold square in H. rewrite !Q2R_mult, squared_size_real in H.
  rewrite <- (sqrt_sqrt (Q2R low)), <- (sqrt_sqrt (Q2R f)) in H by lra.
  apply Rsqr_incr_0_var; unfold Rsqr; lra.
Qed.

(** * Weights, one for each row *)

Fixpoint combination (weights : list Q) (rows : list row) : row :=
  match weights, rows with
  | c :: weights, a :: rows =>
      if is_zero c then combination weights rows else add_row c a (combination weights rows)
  | _, _ => []
  end.

Definition are_weights weights (rows : list row) :=
  (length weights =? length rows)%nat && forallb (Qle_bool 0) weights.

Lemma combination_cons c weights a rows D : value (combination (c :: weights) (a :: rows)) D =
  Q2R c * value a D + value (combination weights rows) D.
Proof.
  simpl. destruct (is_zero c) eqn:C; [rewrite (zero_real _ C); ring|apply add_row_real].
Qed.

Lemma combination_least D t weights : forall rows, are_weights weights rows = true ->
  every rows D (Rle t) -> Q2R (qsum weights) * t <= value (combination weights rows) D.
Proof.
  induction weights as [|c weights IH]; intros rows W H; [simpl; rewrite integer_real; lra|].
  destruct rows as [|a rows]; [easy|]. apply andb_prop in W as [N [C%le_real W]%andb_prop].
  specialize (IH rows (andb_true_intro (conj N W)) (fun a A => H a (or_intror A))).
  specialize (H a (or_introl eq_refl)). rewrite combination_cons. simpl qsum.
  rewrite muladd_real. rewrite integer_real in *. nra.
Qed.

Lemma combination_positive D weights rows : are_weights weights rows = true ->
  0 < Q2R (qsum weights) -> every rows D (Rlt 0) -> 0 < value (combination weights rows) D.
Proof.
  intros W T H. assert (exists t, 0 < t /\ every rows D (Rle t)) as (t & P & L).
  { clear W. induction rows as [|a rows IH]; [exists 1; split; [lra|easy]|].
    destruct (IH (fun a A => H a (or_intror A))) as (t & P & L). exists (Rmin (value a D) t).
    split; [apply Rmin_pos; auto; apply H; now left|].
    intros ? [<-|A]; [apply Rmin_l|eapply Rle_trans; [apply Rmin_r|auto]]. }
  pose proof (combination_least D t weights rows W L). nra.
Qed.

Definition cancels weights rows := forallb (forallb is_zero) (combination weights rows).
Definition overlap_test rows weights :=
  are_weights weights rows && less 0 (qsum weights) && cancels weights rows.

Theorem overlap_sound rows weights :
  overlap_test rows weights = true -> forall D, ~ every rows D (Rlt 0).
Proof.
  intros [[W T%positive_real]%andb_prop Z]%andb_prop D H.
  pose proof (combination_positive D _ _ W T H) as P. rewrite zero_value in P by exact Z. lra.
Qed.

Definition upper_test p (f : Q) rows weights (high : Q) :=
  let g := combination weights rows in
  are_weights weights rows && less 0 f && less 0 (qsum weights) && forallb is_zero (hd [] g) &&
  Qle_bool (squared_size p (concat (tl g))) (high * (f * square (qsum weights))).

Theorem upper_sound p f rows weights high : upper_test p f rows weights high = true ->
  forall D γ, keeps p f rows D γ -> γ <= sqrt (Q2R high).
Proof.
  unfold upper_test. rewrite !andb_true_iff.
  intros [[[[W F%positive_real] T%positive_real] Z] H%le_real].
  intros D γ K. destruct (Rle_lt_dec γ 0); [pose (sqrt_pos (Q2R high)); lra|].
  pose proof (combination_positive D _ _ W T (fun a A => proj1 (K a A))) as P.
  pose proof (combination_least D _ _ _ W (fun a A => proj2 (K a A))) as L.
  set (g := combination weights rows) in *.
  assert (E : value g D = value (tl g) (tl D)).
  { destruct g as [|e g], D; simpl; rewrite ?(zero_dot e Z); try ring. now destruct g. }
  pose proof (holder_blocks p (tl g) (tl D)) as B. rewrite <- E in B.
  unfold square in H. rewrite squared_size_real, !Q2R_mult in H.
  pose proof (size_nonneg (dual p) (concat (tl D))) as N.
  set (n := size (dual p) _) in *. set (m := size p _) in *. set (t := Q2R (qsum weights)) in *.
  pose proof (sqrt_lt_R0 _ F) as S. rewrite <- (sqrt_sqrt (Q2R f)) in H by lra.
  set (s := sqrt (Q2R f)) in *. destruct N as [N|N]; [|rewrite <- N in B; lra].
  assert (U : γ * (s * t) <= m) by (apply (Rmult_le_reg_r n); lra).
  assert (ST : 0 < s * t) by now apply Rmult_lt_0_compat.
  assert (G : 0 <= γ * (s * t)) by (apply Rmult_le_pos; lra).
  pose proof (Rmult_le_compat _ _ _ _ G G U U).
  rewrite <- (sqrt_square γ) by lra. apply sqrt_le_1_alt.
  apply (Rmult_le_reg_r (s * t * (s * t))); [now apply Rmult_lt_0_compat|lra].
Qed.

(* Rows that cancel with positive weights cannot be positive unless one of them is negative. *)
Definition balance_test rows weights :=
  (length weights =? length rows)%nat && forallb (less 0) weights && cancels weights rows.

Theorem balance_sound rows weights : balance_test rows weights = true ->
  forall D, every rows D (Rle 0) -> every rows D (fun v => v = 0).
Proof.
  intros [[N P]%andb_prop Z]%andb_prop D H.
  assert (G : 0 <= value (combination weights rows) D /\
              (value (combination weights rows) D = 0 -> every rows D (fun v => v = 0))).
  { clear Z. revert rows N H. induction weights as [|c weights IH]; intros [|a rows] N H;
      try discriminate; [split; [simpl; lra|easy]|].
    apply andb_prop in P as [C%positive_real P]. rewrite combination_cons.
    destruct (IH P rows N (fun a A => H a (or_intror A))) as [G E].
    specialize (H a (or_introl eq_refl)). split; [nra|].
    intros S ? [<-|A]; [nra|apply E; [nra|easy]]. }
  now apply G, zero_value.
Qed.
